"""Reading and setting attributes."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.events import AttributeLoad, AttributeStore
from dynamolint.analysis.interpreter import calls, classes, containers, enums, instances, modules
from dynamolint.analysis.joins import is_none, join, join_all, options_of
from dynamolint.analysis.kinds import defining_class, is_module, underlying
from dynamolint.analysis.library import switches, tensors
from dynamolint.analysis.state import BEFORE_ALL, Frame
from dynamolint.analysis.tables.tensors import MODULE_ATTRIBUTES
from dynamolint.analysis.values import (
    COMPARISON,
    SHAPE,
    SHAPE_INT,
    STR,
    UNKNOWN,
    Array,
    Bound,
    Class,
    Compiled,
    Constant,
    Descriptor,
    EnumMember,
    External,
    Function,
    Instance,
    Method,
    Module,
    Object,
    Opaque,
    Partial,
    Series,
    Super,
    Table,
    Tensor,
    Untraced,
    Value,
)

_METADATA: dict[str, Value] = {"shape": SHAPE, "ndim": SHAPE_INT, "__name__": STR}


def load(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value:
    value = get(frame, node, owner, name)
    if name == "forward" and isinstance(owner, Instance) and owner.compiled and frame.entry is None:
        owner.compiled.bypass = (name, frame.site(node))
    frame.emit(node, AttributeLoad, owner, name, value)
    return value


def get(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value:
    """Look an attribute up without telling the rules."""
    if type(owner) is Instance:
        return instances.attribute(frame, node, owner, name)
    if type(owner) is Tensor:
        return tensors.attribute(frame, owner, name)
    if type(owner) is External:
        return modules.external(frame.run, f"{owner.name}.{name}")
    if type(owner) is Opaque:
        return _of_opaque(frame, owner, name)
    if len(owner.options) > 1:
        given = (option for option in owner.options if not is_none(option))
        return join_all(get(frame, node, option, name) for option in given)
    if type(owner) is Constant and type(owner.value) is EnumMember:
        return enums.attribute(frame, node, owner, name)
    if isinstance(owner, Module):
        if name == "__dict__":
            return globals_of(frame, owner)
        return modules.member(frame.run, owner, name) or UNKNOWN
    if isinstance(owner, Class):
        return classes.attribute(frame, owner, name)
    if isinstance(owner, Super):
        return instances.inherited(frame, node, owner, name)
    if isinstance(owner, Compiled):
        return _of_wrapper(frame, node, owner, name)
    return _of_plain_value(frame, owner, name)


def globals_of(frame: Frame, module: Module) -> Table:
    """Return the dict through which a module's globals can be read and set."""
    frame.run.change_global()
    return Table(BEFORE_ALL + 1, {}, UNKNOWN, owner=module)


def _of_opaque(frame: Frame, owner: Opaque, name: str) -> Value:
    value = owner.attributes.get(name)
    if value is not None:
        return value
    if name in _METADATA:
        return _METADATA[name]
    if name == "module" and owner.wraps is not None:
        return owner.wraps
    if len(lineage(owner)) > policy.UNKNOWN_ATTRIBUTES:
        return UNKNOWN
    child = owner.attributes[name] = frame.unknown(owner, name)
    child.born = owner.born
    return child


def lineage(value: Value) -> list[Value]:
    """Return an unknown object, the one that it is an attribute of, and so on."""
    found = [value]
    while isinstance(value, Opaque) and value.parent is not None:
        value = value.parent
        found.append(value)
    return found


def mark_written(value: Value) -> None:
    """Keep the identity of an unknown object that now holds something known, however deep."""
    for holder in lineage(value):
        if isinstance(holder, Opaque):
            holder.is_written = True


def _of_wrapper(frame: Frame, node: cst.CSTNode, wrapper: Compiled, name: str) -> Value:
    if name in ("_orig_mod", "__wrapped__"):
        return wrapper.target
    if name in ("forward", "__call__"):
        return Partial(wrapper, calls.NO_ARGUMENTS)
    if name == "__class__":
        return frame.unknown(wrapper, name)
    if name in MODULE_ATTRIBUTES and name != "training":
        return Method(wrapper, name)
    value = get(frame, node, wrapper.target, name)
    for option in value.options:
        is_own_method = isinstance(option, Bound) and isinstance(underlying(option), Function)
        is_generation = isinstance(option, Opaque) and name == "generate"
        if wrapper.bypass is None and (is_generation or (is_own_method and is_module(wrapper))):
            wrapper.bypass = (name, frame.site(node))
    return value


def _of_plain_value(frame: Frame, owner: Value, name: str) -> Value:
    if isinstance(owner, Function):
        if name in ("__name__", "__qualname__"):
            return Constant(owner.name.rpartition(".")[2])
        return owner if name == "__call__" else owner.attributes.get(name, UNKNOWN)
    if isinstance(owner, Bound):
        known = {"__func__": owner.function, "__self__": owner.receiver, "__call__": owner}
        return known.get(name, UNKNOWN)
    if isinstance(owner, Partial):
        return owner.function if name == "func" else UNKNOWN
    if isinstance(owner, Untraced | Descriptor):
        return Method(owner, name)
    if owner == COMPARISON:
        return tensors.attribute(frame, frame.tensor("bool"), name)
    if isinstance(owner, Series) and name in ("values", "indices") and owner.kind == "tuple":
        return containers.element(owner)
    if isinstance(owner, Array) and name in ("size", "T", "dtype"):
        return {"size": SHAPE_INT, "T": owner}.get(name, UNKNOWN)
    if isinstance(owner, Method):
        return UNKNOWN
    return _METADATA.get(name) or (
        frame.unknown(owner, name) if owner is UNKNOWN else Method(owner, name)
    )


def store(
    frame: Frame,
    node: cst.CSTNode,
    owner: Value,
    name: str,
    value: Value,
    *,
    is_update: bool = False,
) -> None:
    frame.emit(node, AttributeStore, owner, name, value, is_update)
    for option in owner.options:
        if isinstance(option, Compiled):
            for target in option.target.options:
                write(frame, target, name, value, is_only=target is owner.options[0])
        elif isinstance(option, Tensor):
            tensors.attach(frame, node, option, name, value)
        elif isinstance(option, External):
            switches.set_flag(frame, node, f"{option.name}.{name}", value)
        else:
            if isinstance(option, Instance):
                instances.intercept(frame, node, option, name, value)
                if instances.set_by_descriptor(frame, node, option, name, value):
                    continue
            write(frame, option, name, value, is_only=option is owner)


def write(frame: Frame, owner: Value, name: str, value: Value, *, is_only: bool = True) -> None:
    if isinstance(owner, Instance):
        classes.ensure_constructed(owner)
        if frame.entry is not None and name == "forward":
            return  # a debugging aid that would wrap every module in itself, over and over
        if name == "__dict__" and value is owner:
            owner.contents = instances.own_dict(owner)
        elif name == "__dict__":
            frame.run.change(owner)
            containers.update(frame, instances.own_dict(owner), value, is_certain=False)
            return
    if isinstance(owner, Object):
        is_certain = frame.run.change(owner) and is_only
        old = owner.attributes.get(name) or (None if is_certain else _class_default(owner, name))
        value = frame.unknown(owner, name) if value is UNKNOWN else value
        owner.attributes[name] = value if is_certain or old is None else join(old, value)
        if isinstance(owner, Opaque) and any(isinstance(one, Compiled) for one in value.options):
            mark_written(owner)
        elif isinstance(owner, Class):
            frame.run.change_global()
    elif isinstance(owner, Function):
        owner.attributes[name] = value
    elif isinstance(owner, Module):
        is_certain = is_only and frame.run.branch_began == BEFORE_ALL
        if type(value) is Constant and not is_certain:
            value = join_all([modules.global_value(frame.run, owner, name), value])
        owner.scope.variables[name] = value
        frame.run.change_global()
    else:
        calls.escape(frame, [value])


def delete(frame: Frame, owner: Value, name: str) -> None:
    """Delete an instance's setting, so that the default of its class shows again."""
    for instance in options_of(owner, Instance):
        if type(instance.attributes.get(name)) is Constant:
            default = _class_default(instance, name) or UNKNOWN
            write(frame, instance, name, default, is_only=instance is owner)


def _class_default(owner: Object, name: str) -> Value | None:
    cls = defining_class(owner.cls, name) if type(owner) is Instance else None
    return cls.attributes[name] if cls and type(cls.attributes[name]) is Constant else None
