"""The attributes of instances: their own, their class's, and those of bases without source."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import doubted, join, join_all, overridable, widened
from dynamolint.analysis.domain.kinds import defining_class, is_mapping
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPILING,
    FALSE,
    NONE,
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Constant,
    Descriptor,
    Dispatcher,
    EnumMember,
    External,
    Function,
    Instance,
    Method,
    Opaque,
    Partial,
    Super,
    Table,
    Value,
    Wrapper,
    force,
)
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    exactness,
    latches,
    records,
    special_methods,
    type_hints,
)

_CONTAINER_METHODS = frozenset([*dir(dict), *dir(list), "_replace", "_asdict"])


def attribute(frame: Frame, node: cst.CSTNode, instance: Instance, name: str) -> Value:
    """Read an attribute of an instance."""
    classes.ensure_constructed(instance)
    name = instance.cls.aliases.get(name, name)
    value = instance.attributes.get(name)
    if value is not None and name not in instance.cls.managed:
        frame.run.footprint.read(instance, name, value)
        is_flag = frame.entry is not None and (value is FALSE or value is BOOL)
        if is_flag and latches.records_compiling(frame, instance.cls, name):
            return COMPILING
        return _as_it_may_be_now(frame, instance, name, value) if type(value) is Constant else value
    owner = defining_class(instance.cls, name)
    if owner is not None:
        frame.run.footprint.read(instance, name, value)
        declared = classes.declared(frame, owner, name)
        value = bind(frame, node, declared, instance)
        if type(declared) is Descriptor and declared.kind == "cached_property" and not frame.entry:
            attributes.write(frame, instance, name, value)
        if instance.is_unseen and name in owner.annotations and isinstance(value, Constant):
            promised = annotated(frame, instance.cls, name) or UNKNOWN
            return join(value if len(promised.options) > 1 else widened(value), promised)
        return _as_it_may_be_now(frame, instance, name, value)
    if name == "__class__":
        return instance.cls
    if name == "__dataclass_fields__":
        return classes.attribute(frame, instance.cls, name)
    if name == "__dict__":
        return own_dict(frame, instance)
    value = _without_source(frame, node, instance, name) or _missing(frame, node, instance, name)
    frame.run.footprint.read(instance, name, None)
    return value


def own_dict(frame: Frame, instance: Instance) -> Table:
    """Return the `__dict__`, through which attributes can be read and set."""
    frame.run.footprint.lose_track(instance.born)
    return Table(instance.born, instance.attributes, UNKNOWN, owner=instance)  # type: ignore[arg-type]


def _as_it_may_be_now(frame: Frame, instance: Instance, name: str, value: Value) -> Value:
    """A constant that some method reassigns is not relied on, as that method may have run."""
    if exactness.is_as_left(frame, instance, name):
        return value
    if isinstance(value, Constant) and instance.construct is None and not instance.is_building:
        for cls in instance.cls.ancestors:
            site = cls.definition
            if site is not None and site.source.syntax.reassigns(site.node, name):
                is_setting = type(value.value) not in (int, float) and not instance.is_unseen
                return overridable(value) if is_setting else doubted(value)
    return value


def annotated(frame: Frame, cls: Class, name: str) -> Value | None:
    """Return what the annotation of an attribute promises, if it has one."""
    for owner in cls.ancestors:
        if name in owner.annotations and owner.definition is not None:
            return type_hints.promised(classes.frame_of(frame.run, owner), owner.annotations[name])
    return None


def _without_source(frame: Frame, node: cst.CSTNode, instance: Instance, name: str) -> Value | None:
    if known := frame.run.models.attribute(frame, node, instance, name):
        return known
    if instance.contents is not None and name in _CONTAINER_METHODS:
        return Method(instance, name)
    is_given = name in ("__init__", "__setattr__") or (name == "get" and is_mapping(instance))
    return Method(instance, name) if is_given else None


def _missing(frame: Frame, node: cst.CSTNode, instance: Instance, name: str) -> Value:
    if isinstance(instance.contents, Table) and name in instance.contents.entries:
        return instance.contents.entries[name]
    if exactness.is_trusted(frame) and (parts := instance.attributes.get("[]")):
        frame.run.footprint.read(instance, "[]", parts)
        if all(one.known_base for one in parts.options):  # they were added under computed names
            return parts
    value = annotated(frame, instance.cls, name)
    fallback = defining_class(instance.cls, "__getattr__")
    if value is None and fallback is not None:
        method = Bound(force(fallback.attributes["__getattr__"]), instance)
        return calls.call(frame, node, method, Arguments([Constant(name)]))
    if value is None or value is UNKNOWN:
        value = Opaque(instance.born, instance, name)
        frame.run.footprint.read(instance, name, value)
    instance.attributes[name] = value
    return value


def bind(frame: Frame, node: cst.CSTNode, value: Value, receiver: Value) -> Value:
    """Return what a class attribute gives when it is read from an instance or from a class."""
    if len(value.options) > 1:
        return join_all(bind(frame, node, option, receiver) for option in value.options)
    is_class = isinstance(receiver, Class)
    if isinstance(value, Descriptor):
        if value.kind == "staticmethod":
            return value.function
        if value.kind == "classmethod":
            return Bound(value.function, _class_of(receiver))
        return value if is_class else calls.call(frame, node, value.function, Arguments([receiver]))
    if type(value) is Instance:
        given = (NONE, receiver) if is_class else (receiver, _class_of(receiver))
        return special_methods.call(frame, node, value, "__get__", *given) or value
    is_function = isinstance(value, Function | Wrapper | Dispatcher)
    return Bound(value, receiver) if is_function and not is_class else value


def _class_of(receiver: Value) -> Value:
    match receiver:
        case Instance(cls=cls) | Constant(value=EnumMember(cls=cls)):
            return cls
    return receiver


def set_by_descriptor(
    frame: Frame, node: cst.CSTNode, instance: Instance, name: str, value: Value
) -> bool:
    """Hand a value to the setter of a property or descriptor. Return whether there is one."""
    owner = defining_class(instance.cls, name)
    if owner is None:
        return False
    declared = force(owner.attributes[name])
    if type(declared) is Descriptor and declared.setter is not None:
        calls.call(frame, node, declared.setter, Arguments([instance, value]))
        return True
    return special_methods.call(frame, node, declared, "__set__", instance, value) is not None


def inherited(frame: Frame, node: cst.CSTNode, proxy: Super, name: str) -> Value:
    """Read an attribute through `super()`."""

    def for_receiver(receiver: Value) -> Value:
        cls = receiver.cls if isinstance(receiver, Instance) else receiver
        order = cls.ancestors if isinstance(cls, Class) else []
        order = order if proxy.after in order else proxy.after.ancestors
        for owner in order[order.index(proxy.after) + 1 :]:
            if name == "__init__" and owner.is_record and name not in owner.attributes:
                return Partial(External(records.GENERATED_INIT), Arguments([owner, receiver]))
            if name in owner.attributes:
                found = bind(frame, node, force(owner.attributes[name]), receiver)
                is_implicit = name == "__init_subclass__" and type(found) is Function
                return Bound(found, receiver) if is_implicit else found
        return Method(receiver, name)

    return join_all(map(for_receiver, proxy.receiver.options))


def intercept(frame: Frame, node: cst.CSTNode, instance: Instance, name: str, value: Value) -> None:
    """Walk a class's own `__setattr__` where it matters: in traced code, or for a dict subclass."""
    owner = defining_class(instance.cls, "__setattr__")
    is_wanted = frame.entry is not None or isinstance(instance.contents, Table)
    if owner is not None and is_wanted:
        method = Bound(force(owner.attributes["__setattr__"]), instance)
        calls.call(frame, node, method, Arguments([Constant(name), value]))
