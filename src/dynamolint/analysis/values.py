"""What the analysis knows about a value."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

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


@dataclass(slots=True, frozen=True)
class Scalar(Value):
    """A number, truth value or string whose content is not known."""

    kind: Literal["bool", "int", "float", "str", "torch-version"]
    origin: Literal["python", "shape", "tensor"] = "python"


BOOL, INT, FLOAT, STR = Scalar("bool"), Scalar("int"), Scalar("float"), Scalar("str")
SHAPE_INT = Scalar("int", "shape")
TORCH_VERSION = Scalar("torch-version")


@dataclass(slots=True, frozen=True)
class Tensor(Value):
    is_boolean: bool = False
    is_parameter: bool = False
    is_intermediate: bool = False
    """It was made in traced code, where an input or a module's weight was not."""


@dataclass(slots=True, frozen=True)
class Array(Value):
    """A NumPy array or NumPy scalar."""


@dataclass(slots=True, frozen=True)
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

    def key(self) -> Hashable:
        if self.kind != "tuple":
            return self
        # One level only: tuples that hold each other twice would take exponential time.
        parts = [*self.items, self.rest]
        return tuple(p if p is None or type(p) in (Series, Either) else p.key() for p in parts)


@dataclass(slots=True, eq=False)
class Table(Mutable):
    """A dict: `entries` under known keys, and any number of `rest` under others."""

    entries: dict[Hashable, Value]
    rest: Value | None = None
    is_exact: bool = False
    """It holds `**kwargs`, and has exactly the keys of `entries`."""


@dataclass(slots=True, eq=False)
class Object(Mutable):
    attributes: dict[str, Value] = field(default_factory=dict, kw_only=True)
    hooks: tuple[Hook, ...] = field(default=(), kw_only=True)
    compiled: Compiled | None = field(default=None, kw_only=True)
    """Set by `module.compile()`."""
    was_traced: bool = field(default=False, kw_only=True)


@dataclass(slots=True, eq=False)
class Opaque(Object):
    """An unknown object that keeps its identity, such as a model from another library."""

    parent: Value | None = None
    name: str = ""
    """The attribute of `parent` that it is, or the external call that made it."""
    is_module: bool = False

    def key(self) -> Hashable:
        return self if self.hooks or self.compiled or self.is_module else UNKNOWN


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
    is_record: bool = False
    """A dataclass or named tuple, whose annotations are its constructor's parameters."""


@dataclass(slots=True, eq=False)
class Instance(Object):
    cls: Class
    contents: Series | Table | None = None
    is_unseen: bool = False
    """Code that the analysis did not see made it, and may have changed it since."""
    construct: Callable[[], object] | None = None
    """Runs `__init__` when an unseen instance is first used."""
    is_computed: bool = False
    """It was made in traced code."""


@dataclass(slots=True, eq=False)
class Module(Value):
    """A Python module with source, or a package that has no `__init__.py`."""

    path: Path
    source: Source | None
    scope: Scope
    results: dict[int, dict[str, Value] | None] = field(default_factory=dict)
    """What each top-level statement bound, or None while it runs."""
    is_main: bool = False


@dataclass(slots=True, eq=False)
class Function(Value):
    node: FunctionNode
    name: str
    module: Module
    source: Source
    closure: Scope | None
    owner: Class | None = None
    is_untraced: bool = False
    attributes: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, frozen=True)
class Bound(Value):
    function: Value
    receiver: Value


@dataclass(slots=True, frozen=True)
class Method(Value):
    """A method that has no source, of a tensor, a container or an `nn.Module`."""

    receiver: Value
    name: str


@dataclass(slots=True, frozen=True)
class Descriptor(Value):
    kind: Literal["property", "staticmethod", "classmethod"]
    function: Value


@dataclass(slots=True, frozen=True)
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
    traces_callees: bool = False


@dataclass(slots=True, eq=False)
class Compiled(Value):
    target: Value
    site: Site
    label: str
    keywords: Mapping[str, Value]
    made_in: Frame
    is_called: bool = False
    is_bypassed: bool = False
    """It was thrown away, or a method that it does not compile was called on it."""
    has_escaped: bool = False


@dataclass(slots=True, eq=False)
class Transform(Value):
    """A function under `vmap`, `grad` or one of their kin."""

    name: str
    function: Value
    site: Site
    arguments: Arguments
    made_in: Frame
    is_legacy: bool
    """It was taken from the `functorch` package."""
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
    runs_before: bool
    is_late: bool = False
    """It was added after the module was traced, or while it was."""
    was_traced: bool = False


@dataclass(slots=True, frozen=True)
class Switch:
    """The state of anomaly mode or of a Dynamo config flag, and where it was set."""

    value: Value
    site: Site


Switches = Mapping[str, Switch]


@dataclass(slots=True, eq=False)
class Switcher(Value):
    """A context manager or decorator that holds switches for a while."""

    switches: Switches
    restores: Switches | None = None
    """What was in force before, for one that took effect as soon as it was made."""
    function: Value | None = None
