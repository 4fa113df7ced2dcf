"""What the program does, as rules see it. One event stands for every spelling of an operation."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from dynamolint.analysis.domain.bodies import Body, CustomOperator, Operand
from dynamolint.analysis.domain.sizes import Size
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Class,
    Function,
    Instance,
    Object,
    Scalar,
    Scope,
    Value,
)
from dynamolint.analysis.domain.wrappers import (
    Compiled,
    Functional,
    Hook,
    Invocation,
    Switcher,
    Transform,
    Treatment,
    Untraced,
)
from dynamolint.analysis.syntax.sources import Site


class Event:
    """The base of all events."""

    __slots__ = ()


@dataclass(slots=True)
class LibraryCall(Event):
    """A call of something without source.

    Its name is like `builtins.print`, `torch.Tensor.item`, `torch.nn.Module.state_dict` or
    `list.append`. A method of an unknown object is `?.step`, or, if a known call made the object,
    `logging.getLogger().info`.
    """

    name: str
    receiver: Value | None
    arguments: Arguments
    result: Value

    @property
    def verb(self) -> str:
        """The last part of its name."""
        return self.name.rpartition(".")[2]

    @property
    def operands(self) -> list[Value]:
        """The receiver and all the arguments."""
        given = self.arguments.values()
        return [self.receiver, *given] if self.receiver else given

    def argument(self, position: int | None, keyword: str = "") -> Value:
        """Return an argument, or an unknown if it is not given."""
        return self.arguments.get(position, keyword) or UNKNOWN


@dataclass(slots=True)
class AttributeLoad(Event):
    """An attribute has been read."""

    owner: Value
    name: str
    value: Value


@dataclass(slots=True)
class AttributeStore(Event):
    """An attribute is about to be set."""

    owner: Value
    name: str
    value: Value
    is_update: bool = False
    """The new value was computed from the old one, as by `+=`."""


@dataclass(slots=True)
class ItemLoad(Event):
    """An item is about to be read."""

    owner: Value
    indices: list[Value]
    """A slice is a tuple of its bounds."""
    is_update: bool = False


@dataclass(slots=True)
class ItemStore(Event):
    """An item is about to be set."""

    owner: Value
    index: Value
    value: Value
    is_update: bool = False


@dataclass(slots=True)
class VariableStore(Event):
    """A `global` or `nonlocal` variable is assigned."""

    owner: Scope
    name: str
    value: Value
    is_global: bool
    is_update: bool = False


@dataclass(slots=True)
class TruthTest(Event):
    """Python takes the truth of a value."""

    value: Value
    statement: cst.CSTNode | None = None
    """The `if`, `while` or `assert` that the value alone decides."""


@dataclass(slots=True)
class Comparing(Event):
    """A comparison operator is applied."""

    left: Value
    operator: cst.BaseCompOp
    right: Value


@dataclass(slots=True)
class Iteration(Event):
    """A value is iterated over."""

    iterable: Value


@dataclass(slots=True)
class VaryingUse(Event):
    """Traced code reads a value that an eager loop changes."""

    value: Scalar


@dataclass(slots=True)
class SizeUse(Event):
    """Traced code needs the very value of a size, as a Python loop over it does."""

    size: Size
    role: str
    """What it serves as, in words for a message."""


@dataclass(slots=True)
class SizeTie(Event):
    """An operator in traced code needs a size that was marked as dynamic to equal another."""

    size: Size
    other: Size


@dataclass(slots=True)
class Construction(Event):
    """An instance has been made."""

    instance: Instance
    arguments: Arguments


@dataclass(slots=True)
class ModuleCall(Event):
    """Traced code calls a module."""

    module: Object
    arguments: Arguments


@dataclass(slots=True)
class DistributedCall(Event):
    """Traced code calls a module that is sharded or replicated."""

    how: str
    """The function or class that has made it so."""
    site: Site
    wrapper: Compiled
    """The compiled object, with the conditions under which the module was made so."""
    is_flattened: bool


@dataclass(slots=True)
class AutogradFunctionCall(Event):
    """An `autograd.Function` is applied."""

    cls: Class
    arguments: Arguments


@dataclass(slots=True)
class UntracedCall(Event):
    """Traced code calls a function that Dynamo does not look into."""

    function: Untraced


@dataclass(slots=True)
class CustomOperatorCall(Event):
    """Traced code calls a custom operator that Python code defines."""

    operator: CustomOperator
    arguments: Arguments
    """As the dispatcher hands them to a kernel, which is without the defaults."""
    lacks_fake: bool
    real: Value
    """What its kernel returns for them."""
    fake: Value


@dataclass(slots=True)
class OperandWrite(Event):
    """A kernel, or the body of a control-flow operator, changes a tensor that it was given."""

    operand: Operand


@dataclass(slots=True)
class BodyResult(Event):
    """A function that a control-flow operator traces has returned."""

    body: Body
    function: Value
    result: Value


@dataclass(slots=True)
class ControlFlow(Event):
    """An operator needs two values to be alike: its branches' results, or a loop's carried ones."""

    operator: str
    first: Value
    second: Value


@dataclass(slots=True)
class TreatedCall(Event):
    """Traced code calls a function that was given to `allow_in_graph` or one of its kin."""

    treatment: Treatment
    name: str
    arguments: Arguments


@dataclass(slots=True)
class SwitchUse(Event):
    """Traced code enters a manager that steers the compiler, or calls what one decorates."""

    switcher: Switcher


@dataclass(slots=True)
class CheckedCall(Event):
    """Traced code calls a function whose arguments a package checks in a way that is not traced."""

    function: Function
    checker: str


@dataclass(slots=True)
class FailingImport(Event):
    """Traced code imports a package that is missing, or an optional one that may be."""


@dataclass(slots=True)
class Compilation(Event):
    """A compiled object is made."""

    wrapper: Compiled


@dataclass(slots=True)
class CompiledCall(Event):
    """Eager code calls a compiled object, so tracing begins."""

    invocation: Invocation
    arguments: Arguments
    under: tuple[Transform, ...]
    """The transforms that the call is made under, the outermost first."""


@dataclass(slots=True)
class TransformCall(Event):
    """A function is called through `vmap`, `grad` or one of their kin."""

    transform: Transform


@dataclass(slots=True)
class FunctionalCall(Event):
    """What `functorch.make_functional` made is called."""

    functional: Functional


@dataclass(slots=True)
class HookRegistration(Event):
    """A hook is added to a module."""

    hook: Hook


@dataclass(slots=True)
class HookCall(Event):
    """Traced code calls a module that has this hook."""

    hook: Hook
    is_late: bool
    """It was added after the module was traced, or while it was, and so it does not run."""


@dataclass(slots=True)
class AssumedUse(Event):
    """In the `modules` scope, compiled code is assumed to use instances of a dict subclass."""

    cls: Class


@dataclass(slots=True)
class WrapperFate(Event):
    """All uses of a compiled object that one root can see have been walked."""

    wrapper: Compiled
