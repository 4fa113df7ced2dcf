"""Questions about modules and compiled objects that need no walk."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, is_none, truth
from dynamolint.analysis.domain.kinds import defining_class, is_callable, underlying
from dynamolint.analysis.domain.values import (
    FALSE,
    NONE,
    UNKNOWN,
    Constant,
    Function,
    Instance,
    Table,
    Value,
    force,
)
from dynamolint.analysis.domain.wrappers import MODULE, Compiled
from dynamolint.analysis.models.torch.tables.names import is_module_class


def is_module(value: Value) -> bool:
    """Whether it is an `nn.Module`, as the wrapper of one is too."""
    return value.known_base == MODULE


def stock_layers(value: Value) -> list[str]:
    """Return the classes of torch, such as `torch.nn.LSTM`, whose `forward` a call of this runs."""
    if type(value) is not Instance or defining_class(value.cls, "forward"):
        return []
    return [base for base in value.cls.external_bases if is_module_class(base)]


def makes_generator(wrapper: Compiled) -> bool:
    """Whether what was compiled is a generator function, or a module whose `forward` is one."""
    target = underlying(wrapper)
    if type(target) is Instance and (owner := defining_class(target.cls, "forward")):
        target = underlying(force(owner.attributes["forward"]))
    return type(target) is Function and target.source.syntax.function(target.node).is_generator


def is_fullgraph(wrapper: Compiled | None) -> bool:
    """Whether `fullgraph=True` is known to be given."""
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
    """Whether its backend, its mode or a config flag asks for CUDA graphs."""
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


# Any other label is a function that was only declared to compile, and may choose its own backend.
_DEFAULTING_TO_INDUCTOR = ("torch.compile", "Module.compile", "torch._dynamo.optimize")


def uses_inductor(wrapper: Compiled | None) -> bool:
    """Whether the backend is known to be Inductor."""
    if wrapper is None:
        return False
    if "backend" in wrapper.keywords:
        return constant_of(wrapper.keywords["backend"]) == "inductor"
    return wrapper.label in _DEFAULTING_TO_INDUCTOR
