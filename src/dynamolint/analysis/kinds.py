"""Questions about classes and objects that need no walk."""

from __future__ import annotations

from dynamolint.analysis.joins import constant_of, is_none, truth
from dynamolint.analysis.tables.names import DICT_CLASSES, is_module_class
from dynamolint.analysis.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Bound,
    Class,
    Compiled,
    Constant,
    Descriptor,
    Dispatcher,
    External,
    Function,
    Functional,
    Instance,
    Method,
    Opaque,
    Partial,
    Switcher,
    Table,
    Transform,
    Untraced,
    Value,
)

_CALLABLES = (Function, Bound, Partial, Compiled, Transform, Untraced, Functional, Method, Class)
_WRAPPERS = (Bound, Dispatcher, Partial, Transform, Untraced, Descriptor, Switcher)
_PLAIN_BASES = ("builtins.", "abc.", "typing.", "collections.", "enum.", "torch.autograd.")


def defining_class(cls: Class, name: str) -> Class | None:
    for ancestor in cls.ancestors:
        if name in ancestor.attributes:
            return ancestor
    return None


def defines(value: Value, method: str) -> bool:
    """Whether it is an instance of a class that has the source of this method."""
    return type(value) is Instance and defining_class(value.cls, method) is not None


def is_module_subclass(cls: Class) -> bool:
    """A class with a `forward` is taken for a module if one of its bases cannot be read."""
    if cls.is_module is None:
        has_unknown_base = any(not base.startswith(_PLAIN_BASES) for base in cls.external_bases)
        cls.is_module = any(map(is_module_class, cls.external_bases)) or (
            has_unknown_base and defining_class(cls, "forward") is not None
        )
    return cls.is_module


def is_dict_subclass(cls: Class) -> bool:
    return not DICT_CLASSES.isdisjoint(cls.external_bases)


def is_module(value: Value) -> bool:
    """Whether it is an `nn.Module`, as the wrapper of one is too."""
    if type(value) is Instance:
        return is_module_subclass(value.cls)
    if type(value) is Compiled:
        return any(map(is_module, value.target.options))
    return type(value) is Opaque and value.is_module


def stock_layers(value: Value) -> list[str]:
    """Return the classes of torch, such as `torch.nn.LSTM`, whose `forward` a call of this runs."""
    if type(value) is not Instance or defining_class(value.cls, "forward"):
        return []
    return [base for base in value.cls.external_bases if is_module_class(base)]


def is_callable(value: Value) -> bool:
    if type(value) is Instance:
        return is_module(value) or defining_class(value.cls, "__call__") is not None
    return isinstance(value, _CALLABLES) or type(value) is Dispatcher


def underlying(value: Value) -> Value:
    """Return the function or module inside all wrappers."""
    while True:
        if isinstance(value, Compiled):
            value = value.target
        elif isinstance(value, _WRAPPERS) and value.function is not None:
            value = value.function
        elif isinstance(value, Opaque) and value.wraps is not None:
            value = value.wraps
        else:
            return value


def is_fullgraph(wrapper: Compiled | None) -> bool:
    return wrapper is not None and truth(wrapper.keywords.get("fullgraph", FALSE)) is True


def uses_autograd_of_backend(wrapper: Compiled) -> bool:
    """Every backend but `eager` replaces autograd's graph of the call by a single node."""
    backend = wrapper.keywords.get("backend")
    return not (isinstance(backend, Constant) and backend.value == "eager")


def inductor_option(wrapper: Compiled, name: str) -> Value | None:
    """Return what `options` or else `torch._inductor.config` sets, or None if neither does."""
    options = wrapper.keywords.get("options", NONE)
    if isinstance(options, Table) and name in options.entries:
        return options.entries[name]
    flag = (wrapper.first_switches or {}).get(f"torch._inductor.config.{name}")
    if flag is None:
        return None
    is_legible = is_none(options) or (isinstance(options, Table) and options.rest is None)
    return flag.value if is_legible else UNKNOWN


def uses_cuda_graphs(wrapper: Compiled | None) -> bool:
    if wrapper is None:
        return False
    backend = wrapper.keywords.get("backend", NONE)
    if constant_of(backend) == "cudagraphs":
        return True
    # No mode turns the flag off, not even `max-autotune-no-cudagraphs`.
    is_asked = constant_of(wrapper.keywords.get("mode")) in ("reduce-overhead", "max-autotune")
    is_asked = is_asked or truth(inductor_option(wrapper, "triton.cudagraphs") or FALSE) is True
    return is_asked and any(map(_may_be_inductor, backend.options))


def _may_be_inductor(backend: Value) -> bool:
    if isinstance(backend, Constant):
        return backend.value in ("inductor", None)
    return not is_callable(backend)


def library_name(value: Value) -> str | None:
    """Return the dotted name of a function or class that has no source."""
    if type(value) is External:
        return value.name
    return value.name if type(value) is Class and value.definition is None else None
