"""What the analysis knows about a value.

Those that hash by content are never changed. They are not frozen, as that is slow to build.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import libcst as cst

from dynamolint.analysis.function_facts import FunctionNode
from dynamolint.analysis.sources import Site, Source

if TYPE_CHECKING:
    from dynamolint.analysis.state import Frame, Scope


class Value:
    __slots__ = ()

    @property
    def options(self) -> tuple[Value, ...]:
        """The values that this may be."""
        return (self,)

    def key(self) -> Hashable:
        """Return something that is equal for values that the analysis treats alike."""
        return self


@dataclass(slots=True, eq=False)
class Either(Value):
    choices: tuple[Value, ...]

    @property
    def options(self) -> tuple[Value, ...]:
        return self.choices

    def key(self) -> Hashable:
        return frozenset(choice.key() for choice in self.choices)


class Unknown(Value):
    __slots__ = ()


UNKNOWN = Unknown()


@dataclass(slots=True, eq=False)
class Lazy(Value):
    """An import or a decorated method, evaluated when its name is first read."""

    evaluate: Callable[[], Value] | None
    value: Value = UNKNOWN


def force(value: Value) -> Value:
    if type(value) is not Lazy:
        return value
    evaluate, value.evaluate = value.evaluate, None
    if evaluate is not None:
        value.value = evaluate()
    return value.value


@dataclass(slots=True, eq=False)
class Constant(Value):
    value: object

    def key(self) -> Hashable:
        return (type(self.value), self.value, self is COMPILING or self is NOT_COMPILING)


NONE, TRUE, FALSE = Constant(None), Constant(True), Constant(False)
COMPILING, NOT_COMPILING = Constant(True), Constant(False)
"""What `is_compiling()` and its negation give in traced code."""


@dataclass(slots=True, eq=False)
class EnumMember:
    """What the `Constant` for a member of an enum holds. It compares as the member would."""

    cls: Class
    name: str
    content: Value
    plain: int | str | None = None
    """The number or string that it also is, as in an `IntEnum`."""

    def __eq__(self, other: object) -> bool:
        if self.plain is None:
            return self is other
        return self.plain == (other.plain if isinstance(other, EnumMember) else other)

    def __hash__(self) -> int:
        return id(self) if self.plain is None else hash(self.plain)

    def __bool__(self) -> bool:
        is_number = self.plain is not None or "enum.Flag" in self.cls.external_bases
        return not (is_number and isinstance(self.content, Constant) and not self.content.value)

    def __str__(self) -> str:
        return f"{self.cls.name}.{self.name}" if self.plain is None else str(self.plain)


@dataclass(slots=True, eq=False)
class Loop:
    """A loop in eager code that runs often enough for a changing value to matter."""

    site: Site
    began: int
    is_running: bool = True
    round_began: int = 0
    counters: set[str] = field(default_factory=set)
    """The variables that each round updates."""


Origin = Literal["python", "length", "comparison", "shape", "random", "address", "tensor"]
"""Where a scalar came from. One that is computed from two has the later of their origins."""


@dataclass(slots=True, unsafe_hash=True)
class Scalar(Value):
    """A number, truth value or string whose content is not known."""

    kind: Literal["bool", "int", "float", "str", "torch-version"]
    origin: Origin = "python"
    varies: Loop | None = None
    """The loop in each round of which it is different."""
    drawn_at: Site | None = None
    """Where Python's `random` gave it to traced code."""


BOOL, INT, FLOAT, STR = Scalar("bool"), Scalar("int"), Scalar("float"), Scalar("str")
SHAPE_INT = Scalar("int", "shape")
TORCH_VERSION = Scalar("torch-version")
COMPARISON = Scalar("bool", "comparison")
"""An unknown value was compared, so this is a truth value or else a mask."""


@dataclass(slots=True, eq=False)
class Invocation:
    """One call of a compiled object."""

    wrapper: Compiled
    site: Site
    began: int
    loops: tuple[Loop, ...]
    device: str | None = None
    """Under CUDA graphs, where its arguments are, if the code says."""
    is_inference: bool = False
    """Under CUDA graphs, whether it is known to have no backward pass."""


class History(NamedTuple):
    """Where a tensor in eager code came from."""

    outputs: frozenset[tuple[Invocation, int]] = frozenset()
    """The compiled calls that it was computed from, and which output of each."""
    is_output: bool = False
    """It is such an output itself, or shares its memory."""
    gradient_through: tuple[Invocation, Site] | None = None
    """It comes from a gradient taken with `create_graph`: through which call, and where."""
    is_dual: bool = False
    is_detached: bool = False
    size_varies: Loop | None = None


Dtype = Literal["bool", "int", "float"] | None


@dataclass(slots=True, unsafe_hash=True)
class Tensor(Value):
    dtype: Dtype = None
    is_parameter: bool = False
    is_intermediate: bool = False
    """It was made in traced code, where an input or a module's weight was not."""
    history: History | None = None
    device: str | None = None
    """Such as `cuda:1`. Traced code knows it only of inputs, and of what it moves to the CPU."""
    is_scalar: bool = False
    """It is known to have no dimensions."""
    is_constant: bool = False
    """Traced code made it from one Python number, which Dynamo remembers."""
    is_buffer: bool = False
    """It is what `nn.Buffer` returned."""
    is_without_gradient: bool = False
    """Eager code made it only from what needs no gradient."""

    @property
    def is_on_cpu(self) -> bool:
        return self.device == "cpu"


TENSOR, PARAMETER = Tensor(), Tensor(is_parameter=True)


@dataclass(slots=True, unsafe_hash=True)
class Array(Value):
    """A NumPy array or NumPy scalar."""

    is_boolean: bool = False
    is_constant: bool = False
    """Traced code made it from Python numbers, and Dynamo remembers its value."""
    product_at: Site | None = field(default=None, compare=False)
    """The call of `np.prod`, without an axis, that gave it."""


@dataclass(slots=True, unsafe_hash=True)
class External(Value):
    """A name in code that is not read, such as `torch.nn.Linear`."""

    name: str


@dataclass(slots=True, eq=False)
class Mutable(Value):
    born: int
    """The run's clock when it was made."""


@dataclass(slots=True, eq=False)
class Series(Mutable):
    """A list, tuple, set or iterator: `items`, and then any number of `rest`."""

    kind: Literal["list", "tuple", "set", "iterator"]
    items: list[Value]
    rest: Value | None = None
    switches: Switches | None = None
    """For a generator, what it had switched when it yielded."""
    is_emptied: bool = False
    """Some code takes items out of it again."""
    length: int | None = None
    """How many there are in all, where `rest` stands for a known number."""

    def key(self) -> Hashable:
        if self.kind != "tuple":
            return self
        return tuple(map(_shallow_key, (*self.items, self.rest)))


SHAPE = Series(0, "tuple", [], SHAPE_INT)


@dataclass(slots=True, eq=False)
class Table(Mutable):
    """A dict: `entries` under known keys, and any number of `rest` under others."""

    entries: dict[Hashable, Value]
    rest: Value | None = None
    is_exact: bool = False
    """It has exactly the keys of `entries`."""
    is_keywords: bool = False
    """It holds `**kwargs`."""
    owner: Object | Module | None = None
    """The object whose `__dict__` it is."""

    def key(self) -> Hashable:
        if self.is_keywords:
            return (self.is_exact, *((name, _shallow_key(v)) for name, v in self.entries.items()))
        return self


def _shallow_key(value: Value | None) -> Hashable:
    """One level only: containers that hold each other twice would take exponential time."""
    return value if value is None or type(value) in (Series, Table, Either) else value.key()


@dataclass(slots=True, eq=False)
class Object(Mutable):
    attributes: dict[str, Value] = field(default_factory=dict, kw_only=True)
    hooks: tuple[Hook, ...] = field(default=(), kw_only=True)
    compiled: Compiled | None = field(default=None, kw_only=True)
    """Set by `module.compile()`."""
    traced_modes: frozenset[bool] = field(default=frozenset(), kw_only=True)
    """Whether gradients were on, for each time that compiled code has called it."""
    is_frozen: bool = field(default=False, kw_only=True)
    """Set by `module.requires_grad_(False)`."""


@dataclass(slots=True, eq=False)
class Opaque(Object):
    """An unknown object that keeps its identity, such as a model from another library."""

    parent: Value | None = None
    name: str = ""
    """The attribute of `parent` that it is."""
    made_by: str = ""
    """The external call that made it, such as `logging.getLogger`."""
    wraps: Value | None = None
    """The module that that call was given. Calling this is taken to call that."""
    is_module: bool = False
    is_written: bool = False
    device: str | None = None
    """For a `torch.device`, its name."""

    def key(self) -> Hashable:
        if self.hooks or self.compiled or self.is_module or self.is_written or self.wraps:
            return self
        return self.made_by + (self.device or "") or UNKNOWN


@dataclass(slots=True, eq=False)
class Class(Object):
    name: str
    definition: Site | None
    """None for a class of another library, which is then its own external base."""
    module: Module | None = None
    ancestors: list[Class] = field(default_factory=list)
    """The classes with source, this one first, in the order of method resolution."""
    external_bases: tuple[str, ...] = ()
    annotations: dict[str, cst.BaseExpression] = field(default_factory=dict)
    is_module: bool | None = None
    """Remembers the answer of `is_module_subclass`."""
    is_record: bool = False
    """A dataclass or named tuple, whose annotations are its constructor's parameters."""
    fields: dict[str, Field] = field(default_factory=dict)
    metaclass: Class | None = None
    members: dict[str, Constant] = field(default_factory=dict)
    """Those of an enum."""
    managed: frozenset[str] = frozenset()
    """The attributes whose descriptors come before an instance's own dict."""


@dataclass(slots=True, eq=False)
class Field(Value):
    """What `dataclasses.field` says of one attribute of a record."""

    default: Value | None = None
    factory: Value | None = None
    is_parameter: bool = True
    is_keyword_only: bool = False


@dataclass(slots=True, eq=False)
class Instance(Object):
    cls: Class
    contents: Series | Table | None = None
    is_unseen: bool = False
    """Code that the analysis did not see made it, and may have changed it since."""
    construct: Callable[[], object] | None = None
    """Runs `__init__` when an unseen instance is first used."""
    is_building: bool = False


@dataclass(slots=True, eq=False)
class StateDict(Value):
    """A dict under the names of a module's weights."""

    owner: Value
    site: Site
    is_edited: bool = False
    """Keys may have been renamed since, so nothing is known of them."""


@dataclass(slots=True, unsafe_hash=True)
class MemberName(Value):
    """A name from `named_parameters()` or its kin."""

    owner: Value


@dataclass(slots=True, eq=False)
class Module(Value):
    """A Python module with source, or a package that has no `__init__.py`."""

    path: Path
    source: Source | None
    scope: Scope
    results: dict[int, dict[str, Value] | None] = field(default_factory=dict)
    """What each top-level statement bound, or None while it runs."""
    is_main: bool = False
    portions: tuple[Path, ...] = ()
    """The other folders of a package that is spread over several."""
    is_overridden: bool = False
    """A global of unknown name has been set."""


@dataclass(slots=True, eq=False)
class Function(Value):
    node: FunctionNode
    name: str
    module: Module
    source: Source
    closure: Scope | None
    owner: Class | None = None
    is_untraced: bool = False
    is_cached: bool = False
    attributes: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, unsafe_hash=True)
class Bound(Value):
    function: Value
    receiver: Value


@dataclass(slots=True, unsafe_hash=True)
class Method(Value):
    """A method that has no source, of a tensor, a container or an `nn.Module`."""

    receiver: Value
    name: str


@dataclass(slots=True, unsafe_hash=True)
class Descriptor(Value):
    """A method under one of Python's own descriptors."""

    kind: Literal["property", "cached_property", "staticmethod", "classmethod"]
    function: Value
    setter: Value | None = None


@dataclass(slots=True, eq=False)
class Dispatcher(Mutable):
    """A function that the class of its first argument chooses the body of."""

    function: Value
    """The body for the classes that have none of their own."""
    is_method: bool = False
    overloads: list[tuple[Value, Value]] = field(default_factory=list)
    """Pairs of a class and its body."""


@dataclass(slots=True, unsafe_hash=True)
class Super(Value):
    after: Class
    receiver: Value


@dataclass(slots=True, eq=False)
class Arguments:
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    more_positional: Value | None = None
    more_keywords: bool = False

    @classmethod
    def unseen(cls) -> Arguments:
        """Return the arguments of a call that is not visible."""
        return cls(more_positional=UNKNOWN, more_keywords=True)

    def get(self, position: int | None, keyword: str = "") -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    def with_positional(self, positional: list[Value]) -> Arguments:
        return Arguments(positional, self.keywords, self.more_positional, self.more_keywords)


@dataclass(slots=True, eq=False)
class Partial(Value):
    function: Value
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Decorator(Value):
    """What `torch.compile(mode=...)` and the like return: it awaits the function."""

    apply: Callable[[Frame, cst.CSTNode, Value], Value]


@dataclass(slots=True, eq=False)
class Untraced(Value):
    """A function that Dynamo does not look into."""

    function: Value
    breaks: bool = False
    """Dynamo ends the graph at it, where it would put a custom operator into the graph."""


@dataclass(slots=True, eq=False)
class Compiled(Value):
    target: Value
    site: Site
    label: str
    keywords: Mapping[str, Value]
    made_in: Frame
    is_in_place: bool = False
    """It was made by `module.compile()`."""
    is_in_loop: bool = False
    is_copy: bool = False
    is_called: bool = False
    is_discarded: bool = False
    bypass: tuple[str, Site] | None = None
    """A method that it does not compile, and where that was called on it."""
    has_escaped: bool = False
    receiver: Value | None = None
    """For a compiled method that nothing visibly calls, the instance to call it on."""
    first_switches: Switches | None = None
    """Those in force at its first call, which is when Inductor reads its config."""

    @property
    def is_unused(self) -> bool:
        """Whether all its uses are visible, and none is a call."""
        is_passed_over = self.is_discarded or self.bypass is not None
        return is_passed_over and not (self.is_called or self.has_escaped or self.is_in_place)


@dataclass(slots=True, eq=False)
class Transform(Value):
    """A function under `vmap`, `grad` or one of their kin."""

    name: str
    function: Value
    site: Site
    arguments: Arguments
    made_in: Frame
    is_called: bool = False


@dataclass(slots=True, eq=False)
class Functional(Value):
    """A module after `functorch.make_functional`."""

    module: Value
    site: Site
    takes_buffers: bool


@dataclass(slots=True, eq=False)
class Hook:
    function: Value
    module: Value
    site: Site
    made_in: Frame
    kind: Literal["pre", "forward", "backward"]
    takes_keywords: bool = False
    missed_modes: frozenset[bool] = frozenset()
    """The gradient modes in which the module was traced before it was added."""
    was_traced: bool = False
    is_removed: bool = False


@dataclass(slots=True, unsafe_hash=True)
class HookHandle(Value):
    hook: Hook


@dataclass(slots=True, unsafe_hash=True)
class Switch:
    """The state of anomaly mode or of a Dynamo config flag, and where it was set."""

    value: Value
    site: Site


Switches = Mapping[str, Switch]


@dataclass(slots=True, eq=False)
class Switcher(Value):
    """A context manager or decorator that holds switches for a while."""

    switches: Switches
    function: Value | None = None
