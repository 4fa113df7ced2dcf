"""The attributes and items of tensors, modules, compiled objects and what may be one of them."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_text, join
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.sizes import sizes_of
from dynamolint.analysis.domain.tensor_facts import WEIGHT
from dynamolint.analysis.domain.tensors import Array, MemberName, StateDict, Tensor
from dynamolint.analysis.domain.values import (
    COMPARISON,
    NONE,
    SHAPE,
    SHAPE_INT,
    STR,
    UNKNOWN,
    Arguments,
    Bound,
    External,
    Function,
    Instance,
    Method,
    Modelled,
    Opaque,
    Partial,
    Scalar,
    Series,
    Slice,
    Table,
    Value,
)
from dynamolint.analysis.domain.versions import BUILDS, part_of
from dynamolint.analysis.domain.wrappers import (
    COMPILED_IN_PLACE,
    MODULE,
    Compiled,
    Switcher,
    Untraced,
)
from dynamolint.analysis.interpreter import attributes, calls, containers
from dynamolint.analysis.interpreter.machine import At
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.registry import ATTRIBUTES, MODELS, Call, modelled_in
from dynamolint.analysis.models.torch import (
    arrays,
    flags,
    layers,
    shaping,
    size_uses,
    switches,
    tensors,
    training,
)
from dynamolint.analysis.models.torch.kinds import is_module
from dynamolint.analysis.models.torch.tables.tensors import MODULE_ATTRIBUTES
from dynamolint.analysis.models.torch.tensors import new_tensor

_WEIGHTS = frozenset({"weight", "bias", "running_mean", "running_var", "in_proj_weight"})
_WRAPPED = ("module", "_checkpoint_wrapped_module", "_fsdp_wrapped_module", "_original_module")
_WRAPPERS_OWN = frozenset({*MODULE_ATTRIBUTES, "forward", "[]"})
_METADATA: dict[str, Value] = {"shape": SHAPE, "ndim": SHAPE_INT, "__name__": STR}


def attribute(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value | None:
    """Read an attribute that no source defines."""
    match owner:
        case Tensor():
            return tensors.attribute(frame, owner, name)
        case Instance():
            return _inherited(frame, node, owner, name) if owner.known_base else None
        case Compiled():
            return _of_wrapper(frame, node, owner, name)
        case Untraced():
            return None
        case Opaque(wraps=Value() as wrapped) if name in _WRAPPED:
            return wrapped
        case Opaque(wraps=Value() as wrapped) if is_module(owner) and name not in _WRAPPERS_OWN:
            return attributes.get(frame, node, wrapped, name)
        case Series(kind="tuple") if name in ("values", "indices"):
            return containers.element(owner)
        case Array() if name in ("size", "T", "dtype"):
            return {"size": SHAPE_INT, "T": owner}.get(name, UNKNOWN)
        case Scalar(kind="version") if (builds := BUILDS.of(owner)) and not builds.is_text:
            return part_of(builds, name)
        case Scalar() if owner == COMPARISON:
            return tensors.attribute(frame, new_tensor(frame, "bool"), name)
    return _METADATA.get(name)


def _inherited(frame: Frame, node: cst.CSTNode, instance: Instance, name: str) -> Value | None:
    if base := modelled_in(ATTRIBUTES, instance.cls, name):
        read = Call(f"{base}.{name}", instance, Arguments(), UNKNOWN, frame, node)
        return ATTRIBUTES[read.name](read)
    if modelled_in(MODELS, instance.cls, name):
        return Method(instance, name)
    if not is_module(instance):
        return None
    return training.read(frame, instance) if name == "training" else _of_module(instance, name)


def _of_module(module: Instance, name: str) -> Value | None:
    if name == "_modules" and module.contents is not None:
        held = module.contents
        return Table(0, {}, containers.element(held)) if isinstance(held, Series) else held
    if name in MODULE_ATTRIBUTES and (name[0] != "_" or name.endswith("__")):
        return Method(module, name)
    if name in layers.ADDED_METHODS:
        return Method(module, name)
    if name in _WEIGHTS and module.cls.external_bases != (MODULE,):
        return join(WEIGHT, NONE) if name == "bias" else WEIGHT
    return None


def _of_wrapper(frame: Frame, node: cst.CSTNode, wrapper: Compiled, name: str) -> Value:
    if name in ("_orig_mod", "__wrapped__"):
        return wrapper.target
    if name in ("forward", "__call__"):
        return Partial(wrapper, calls.NO_ARGUMENTS)
    if name == "__class__":
        return frame.unknown(wrapper, name)
    if name in MODULE_ATTRIBUTES and name != "training":
        return Method(wrapper, name)
    value = attributes.get(frame, node, wrapper.target, name)
    for option in value.options:
        is_own_method = isinstance(option, Bound) and isinstance(underlying(option), Function)
        is_generation = isinstance(option, Opaque | Method) and name == "generate"
        if wrapper.bypass is None and (is_generation or (is_own_method and is_module(wrapper))):
            wrapper.bypass = (name, frame.site(node))
    return value


def note_read(frame: Frame, node: cst.CSTNode, owner: Instance, name: str) -> None:
    """Eager code that takes `forward` from a module goes around what `module.compile()` made."""
    wrapper = COMPILED_IN_PLACE.of(owner)
    if name == "forward" and wrapper and frame.entry is None:
        wrapper.bypass = (name, frame.site(node))


def set_attribute(
    frame: Frame, node: cst.CSTNode, owner: Modelled | External, name: str, value: Value
) -> None:
    """Set an attribute of a tensor, a compiled object or one of torch's config modules."""
    match owner:
        case Compiled(target=target):
            for option in target.options:
                attributes.write(frame, option, name, value, is_only=False)
        case Tensor():
            tensors.attach(frame, node, owner, name, value)
        case External():
            flags.set_flag(frame, node, f"{owner.name}.{name}", value)
        case _:
            escape(frame, [value])


def iterate(frame: Frame, node: cst.CSTNode, value: Modelled) -> Series | None:
    """Return what iterating yields."""
    match value:
        case Compiled():
            return containers.iterate(frame, node, value.target)
        case Tensor():
            size_uses.use(frame, node, sizes_of(value).at(0), "the number of rounds of a loop")
            return frame.list_of(rest=tensors.view_of(frame, value))
        case Array():
            return frame.list_of(rest=arrays.part_of(frame, value))
    return None


def item(frame: Frame, node: cst.CSTNode, owner: Value, index: Value) -> Value | None:
    """Index a modelled or an unknown value."""
    match owner:
        case Tensor():
            # A text as the index shows that it is a dict after all.
            return UNKNOWN if is_text(index) else _part_of(frame, node, owner, index)
        case Compiled():
            return At(frame, node).item(owner.target, index)
        case Array():
            return arrays.part_of(frame, owner, index)
    if type(index) is Tensor and any(size.is_from_data for size in sizes_of(index).notable):
        return _part_of(frame, node, new_tensor(frame), index)  # only an array takes a selection
    # Only an array takes several indices of which one is a slice.
    is_several = isinstance(index, Series) and any(isinstance(one, Slice) for one in index.items)
    return new_tensor(frame) if is_several else None


def _part_of(frame: Frame, node: cst.CSTNode, tensor: Tensor, index: Value) -> Tensor:
    sizes = shaping.of_item(frame, node, tensor, index)
    return shaping.with_sizes(frame, tensors.view_of(frame, tensor), sizes)


def set_item(frame: Frame, owner: Modelled, value: Value) -> None:
    """Store under any index."""
    if isinstance(owner, StateDict):
        owner.is_edited = True
    else:
        escape(frame, [value])


def dict_under(frame: Frame, node: cst.CSTNode, key: Modelled) -> Value | None:
    """A dict under the names of a module's weights is a state dict."""
    return StateDict(key.owner, frame.site(node)) if isinstance(key, MemberName) else None


def enter(frame: Frame, node: cst.CSTNode, manager: Value) -> Value | None:
    """Enter one of torch's context managers."""
    if isinstance(manager, Switcher):
        switches.hold(frame, node, manager)
        return UNKNOWN
    if isinstance(manager, Opaque) and manager.made_by == "torch.device":
        switches.set_default_device(frame, node)
    return None
