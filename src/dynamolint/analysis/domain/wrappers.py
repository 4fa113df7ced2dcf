"""What torch wraps functions and modules in, as values, and the facts of a module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.values import Arguments, Loop, Modelled, Switches, Value, Wrapper
from dynamolint.analysis.syntax.sources import Site

if TYPE_CHECKING:
    from dynamolint.analysis.domain.conditions import Switching
    from dynamolint.analysis.domain.frames import Frame

MODULE = "torch.nn.Module"
"""The `known_base` of a module."""


@dataclass(slots=True, eq=False)
class Compiled(Wrapper):
    """What `torch.compile` returns."""

    starts_tracing: ClassVar[bool] = True

    target: Value
    site: Site
    label: str
    keywords: Mapping[str, Value]
    made_in: Frame
    switching: Switching
    is_in_place: bool = False
    """It was made by `module.compile()`."""
    has_guards: bool = True
    """Without them it is compiled once, whatever changes."""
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
    def inner(self) -> Value:
        return self.target

    @property
    def known_base(self) -> str:
        return next(filter(None, (one.known_base for one in self.target.options)), "")

    @property
    def is_unused(self) -> bool:
        """Whether all its uses are visible, and none is a call."""
        is_passed_over = self.is_discarded or self.bypass is not None
        return is_passed_over and not (self.is_called or self.has_escaped or self.is_in_place)


@dataclass(slots=True, eq=False)
class Invocation:
    """One call of a compiled object."""

    wrapper: Compiled
    site: Site
    number: int
    """A later call has a higher one."""
    loops: tuple[Loop, ...]
    device: str | None = None
    """Under CUDA graphs, where its arguments are, if the code says."""
    is_inference: bool = False
    """Under CUDA graphs, whether it is known to have no backward pass."""


@dataclass(slots=True, eq=False)
class Untraced(Wrapper):
    """A function that Dynamo does not look into."""

    function: Value
    breaks: bool = False
    """Dynamo ends the graph at it, where it would put a custom operator into the graph."""

    @property
    def inner(self) -> Value:
        return self.function


@dataclass(slots=True, eq=False)
class NestedRegion(Wrapper):
    """A function under `nested_compile_region`."""

    function: Value

    @property
    def inner(self) -> Value:
        return self.function


@dataclass(slots=True, eq=False)
class Treatment:
    """What the program has told Dynamo to do with the calls of one function."""

    kind: Literal["allowed", "nonstrict", "disallowed", "forbidden", "substituted"]
    site: Site
    substitute: Value | None = None


@dataclass(slots=True, eq=False)
class Transform(Wrapper):
    """A function under `vmap`, `grad` or one of their kin."""

    name: str
    function: Value
    site: Site
    arguments: Arguments
    made_in: Frame
    is_called: bool = False

    @property
    def inner(self) -> Value:
        return self.function


@dataclass(slots=True, eq=False)
class Functional(Wrapper):
    """A module after `functorch.make_functional`."""

    module: Value
    site: Site
    takes_buffers: bool

    @property
    def inner(self) -> Value:
        return self.module


@dataclass(slots=True, eq=False)
class Switcher(Wrapper):
    """A context manager or decorator that holds switches for a while."""

    switches: Switches
    function: Value | None = None
    made_by: str = ""
    """The call that made it, if it steers the compiler."""
    site: Site | None = None
    undone: Switches | None = None
    """What making it has replaced, if that takes effect at once."""

    @property
    def inner(self) -> Value | None:
        return self.function


@dataclass(slots=True, eq=False)
class Hook:
    """A function that was registered to run around a module's `forward` or backward pass."""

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

    @property
    def is_added_while_tracing(self) -> bool:
        """Whether compiled code itself registered it."""
        return self.made_in.entry is not None


@dataclass(slots=True, unsafe_hash=True)
class HookHandle(Modelled):
    """What registering a hook returns."""

    hook: Hook


HOOKS = Fact[tuple[Hook, ...]]("the hooks of a module")
COMPILED_IN_PLACE = Fact[Compiled]("what `module.compile()` made")
COMPILES = Fact[bool]("a launcher that may compile the models that it is given")
DISABLED = Fact[bool]("`torch.compiler.disable` was applied to this class")
FROZEN = Fact[bool]("`module.requires_grad_(False)` was called")
