"""What the analysis knows about a value.

Those that hash by content are never changed. They are not frozen, as that is slow to build.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import libcst as cst

from dynamolint.analysis.domain.facts import NO_FACTS, Fact, Facts, if_either
from dynamolint.analysis.syntax.function_facts import FunctionNode
from dynamolint.analysis.syntax.sources import Site, Source

if TYPE_CHECKING:
    from dynamolint.analysis.domain.frames import Frame


class Value:
    """The base of all values. Its traits let the interpreter treat those of libraries alike."""

    __slots__ = ()

    starts_tracing: ClassVar[bool] = False
    """Calling it from eager code begins traced code."""

    @property
    def options(self) -> tuple[Value, ...]:
        """The values that this may be."""
        return (self,)

    @property
    def known_base(self) -> str:
        """The library class that it is an instance of, if models say how such objects behave."""
        return ""

    @property
    def is_guess(self) -> bool:
        """Whether only an annotation or its use says what it is, so that it may be anything."""
        return False

    def key(self) -> Hashable:
        """Return something that is equal for values that a join need not keep apart."""
        return self


class Modelled(Value):
    """A kind of value that a library has. The interpreter asks the models what it does."""

    __slots__ = ()


class Data(Modelled):
    """An array of numbers, whose contents only a run of the program knows."""

    __slots__ = ()

    facts: Facts


class Wrapper(Modelled):
    """A callable around another. As the attribute of a class, it binds like a function."""

    __slots__ = ()

    @property
    def inner(self) -> Value | None:
        """What it wraps, or None while it awaits that as a decorator."""
        raise NotImplementedError


@dataclass(slots=True, eq=False)
class Either(Value):
    """One of several values, by the path that was taken."""

    choices: tuple[Value, ...]
    usual: Value | None = None
    """What it is unless a default is overridden."""

    @property
    def options(self) -> tuple[Value, ...]:
        return self.choices

    def key(self) -> Hashable:
        return frozenset(choice.key() for choice in self.choices)


class Unknown(Value):
    """Data of which nothing is known. An unknown with any other reason is an `Opaque`."""

    __slots__ = ()


UNKNOWN = Unknown()


@dataclass(slots=True, eq=False)
class Lazy(Value):
    """An import or a decorated method, evaluated when its name is first read."""

    evaluate: Callable[[], Value] | None
    value: Value = UNKNOWN


def force(value: Value) -> Value:
    """Return a value, evaluating it now if it is lazy."""
    if type(value) is not Lazy:
        return value
    evaluate, value.evaluate = value.evaluate, None
    if evaluate is not None:
        value.value = evaluate()
    return value.value


@dataclass(slots=True, eq=False)
class Constant(Value):
    """None, a truth value, a number, a short string or a member of an enum."""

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
    scope: Scope | None = None
    counters: set[str] = field(default_factory=set)
    """The variables that each round updates."""
    calls_each_round: bool = False
    """No test stands between it and the latest compiled call."""
    resets: bool = False
    """It makes Dynamo forget what has been compiled."""


Origin = Literal["python", "round", "length", "comparison", "shape", "random", "address", "data"]
"""Where a scalar came from. One that is computed from two has the later of their origins.

One from the `round` of a loop, or of a program that trains and evaluates, changes in a normal run.
"""


@dataclass(slots=True, unsafe_hash=True)
class Scalar(Value):
    """A number, truth value or string whose content is not known."""

    kind: Literal["bool", "int", "float", "str", "version"]
    origin: Origin = "python"
    varies: Loop | None = None
    """The loop in each round of which it is different."""
    facts: Facts = NO_FACTS


BOOL, INT, FLOAT, STR = Scalar("bool"), Scalar("int"), Scalar("float"), Scalar("str")
COUNTER = Scalar("int", "round")
SHAPE_INT = Scalar("int", "shape")
RECENT_VERSION = Scalar("version")
"""The version of a library, or a part of it. It is taken to be later than any that code names."""
USUAL = Fact[tuple[object]]("its content unless a default is overridden")
_OF_RELEASE = Fact[bool]("it depends on the release of torch")
ON_RECENT_RELEASE = USUAL.on(_OF_RELEASE.on(BOOL, True), (True,))
"""Whether torch has a name that no table lists. Most code asks for one that came late."""
OPT_IN = Fact[tuple[str, ...]]("the names of a command line's flag that is off by default")
MAY_NEVER_HOLD = Fact[bool]("it may go both ways, but is only sure to be false at times")
DRAWN_AT = Fact[Site]("where Python's `random` gave it to traced code", if_either)
COMPARISON = Scalar("bool", "comparison")
"""An unknown value was compared, so this is a truth value or else a mask."""


@dataclass(slots=True, unsafe_hash=True)
class External(Value):
    """A name in code that is not read, such as `torch.nn.Linear`."""

    name: str


@dataclass(slots=True, eq=False)
class Mutable(Value):
    """A value that keeps its identity."""

    born: int
    """The run's clock when it was made."""


BEFORE_ALL = -sys.maxsize
"""A time before any that the clock shows."""


@dataclass(slots=True, eq=False)
class Scope(Mutable):
    """The variables of a module, a class body or one call."""

    born: int = BEFORE_ALL
    variables: dict[str, Value] = field(default_factory=dict, kw_only=True)
    parent: Scope | None = field(default=None, kw_only=True)
    name: str = field(default="", kw_only=True)
    """Empty at the top level of a module."""
    owner: Class | None = field(default=None, kw_only=True)
    """The class whose body this is."""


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
    is_generator: bool = False

    def key(self) -> Hashable:
        if self.kind != "tuple":
            return self
        return tuple(map(_shallow_key, (*self.items, self.rest)))


class Slice(Series):
    """Its items are the lower bound, the upper bound and the step."""

    __slots__ = ()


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
    """A value with attributes."""

    attributes: dict[str, Value] = field(default_factory=dict, kw_only=True)
    facts: Facts = field(default=NO_FACTS, kw_only=True)


class Reason(NamedTuple):
    """Why a value is unknown."""

    cause: Literal["data", "unread", "limit", "merge"]
    subject: str = ""
    """The call without source that gave it, or the function that a limit kept from being walked."""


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
    base: str = ""
    is_written: bool = False
    """It holds something known, however deep."""
    detail: str = ""
    """What tells it from others of its maker, such as the name of a device."""
    cut: Reason | None = None
    """The limit or the merge that made it unknown."""

    @property
    def known_base(self) -> str:
        return self.base

    @property
    def origin(self) -> Opaque:
        """The nearest of this, its parent and so on that says where it came from, or the last."""
        found = self
        while not (found.made_by or found.cut) and isinstance(found.parent, Opaque):
            found = found.parent
        return found

    @property
    def reason(self) -> Reason:
        """Why it is unknown."""
        origin = self.origin
        return origin.cut or Reason("unread" if origin.made_by else "data", origin.made_by)

    def key(self) -> Hashable:
        if self.base or self.is_written or self.wraps:
            return self
        return self.made_by + self.detail or UNKNOWN


@dataclass(slots=True, eq=False)
class Class(Object):
    """A class, whose `attributes` are what its own body binds."""

    name: str
    definition: Site | None
    """None for a class of another library, which is then its own external base."""
    module: Module | None = None
    ancestors: list[Class] = field(default_factory=list)
    """The classes with source, this one first, in the order of method resolution."""
    external_bases: tuple[str, ...] = ()
    annotations: dict[str, cst.BaseExpression] = field(default_factory=dict)
    base: str = ""
    """The `known_base` of its instances."""
    main_method: str = ""
    """The method that this base runs when an instance is called."""
    holds: Literal["list", "dict"] | None = None
    """The container that its instances are."""
    is_record: bool = False
    """A dataclass or named tuple, whose annotations are its constructor's parameters."""
    fields: dict[str, Field] = field(default_factory=dict)
    metaclass: Class | None = None
    members: dict[str, Constant] = field(default_factory=dict)
    """Those of an enum."""
    managed: frozenset[str] = frozenset()
    """The attributes whose descriptors come before an instance's own dict."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names under which the attributes of its instances are read and set."""


VALIDATES = Fact[bool]("pydantic checks the fields of this dataclass")


@dataclass(slots=True, eq=False)
class Field(Value):
    """What `dataclasses.field` says of one attribute of a record."""

    default: Value | None = None
    factory: Value | None = None
    is_parameter: bool = True
    is_keyword_only: bool = False


@dataclass(slots=True, eq=False)
class Instance(Object):
    """An instance of a known class. One that is a list or a dict too has `contents`."""

    cls: Class
    contents: Series | Table | None = None
    is_unseen: bool = False
    """Code that the analysis did not see made it, and may have changed it since."""
    construct: Callable[[], object] | None = None
    """Runs `__init__` when an unseen instance is first used."""
    is_building: bool = False

    @property
    def known_base(self) -> str:
        return self.cls.base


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
    """A `def` or a lambda with source, and the scope that it closes over."""

    node: FunctionNode
    name: str
    module: Module
    source: Source
    closure: Scope | None
    owner: Class | None = None
    is_untraced: bool = False
    is_cached: bool = False
    is_configured: bool = False
    """A decorator without source wraps it, and may supply the arguments that are left out."""
    attributes: dict[str, Value] = field(default_factory=dict)


CACHED_BY = Fact[Function]("the function under `lru_cache` that returned this very data")


@dataclass(slots=True, unsafe_hash=True)
class Bound(Value):
    """A callable with its first argument, as a method is that was read from an object."""

    function: Value
    receiver: Value


@dataclass(slots=True, unsafe_hash=True)
class Method(Value):
    """A method that has no source."""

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
    """What `super()` gives."""

    after: Class
    receiver: Value


@dataclass(slots=True, eq=False)
class Arguments:
    """What a call is given. `more_*` stand for what `*` and `**` add that cannot be listed."""

    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    more_positional: Value | None = None
    more_keywords: bool = False

    @classmethod
    def unseen(cls) -> Arguments:
        """Return the arguments of a call that is not visible."""
        return cls(more_positional=UNKNOWN, more_keywords=True)

    def get(self, position: int | None, keyword: str = "") -> Value | None:
        """Return the argument at a position or under a keyword, if it is given."""
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def values(self) -> list[Value]:
        """Return all that can be listed."""
        return [*self.positional, *self.keywords.values()]

    def with_positional(self, positional: list[Value]) -> Arguments:
        """Return the same with other positional arguments."""
        return Arguments(positional, self.keywords, self.more_positional, self.more_keywords)


@dataclass(slots=True, eq=False)
class Partial(Value):
    """A callable with some of its arguments."""

    function: Value
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Decorator(Value):
    """What `torch.compile(mode=...)` and the like return: it awaits the function."""

    apply: Callable[[Frame, cst.CSTNode, Value], Value]


@dataclass(slots=True, unsafe_hash=True)
class Switch:
    """The state of anomaly mode or of a Dynamo config flag, and where it was set."""

    value: Value
    site: Site
    is_sure: bool = True
    """Every path to this point has set it so."""


Switches = Mapping[str, Switch]
