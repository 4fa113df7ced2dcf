"""Reading and setting attributes."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import AttributeLoad, AttributeStore
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, join, join_all, options_of
from dynamolint.analysis.domain.kinds import defining_class, lineage
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Constant,
    Descriptor,
    EnumMember,
    External,
    Function,
    Instance,
    Method,
    Modelled,
    Module,
    Object,
    Opaque,
    Partial,
    Scope,
    Super,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import classes, containers, enums, instances, modules

ANY_GLOBAL = "builtins.getattr"
"""The maker of a global whose name is not known."""


def load(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value:
    """Read an attribute as the program does."""
    value = get(frame, node, owner, name)
    if type(owner) is Instance and owner.facts:
        frame.run.models.note_read(frame, node, owner, name)
    frame.emit(node, AttributeLoad, owner, name, value)
    return value


def get(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value:
    """Look an attribute up without telling the rules."""
    if type(owner) is Instance:
        return instances.attribute(frame, node, owner, name)
    if isinstance(owner, Modelled):
        return frame.run.models.attribute(frame, node, owner, name) or Method(owner, name)
    if type(owner) is External:
        return modules.external(frame.run, f"{owner.name}.{name}")
    if type(owner) is Opaque:
        return _of_opaque(frame, node, owner, name)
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
    return _of_plain_value(frame, node, owner, name)


def globals_of(frame: Frame, module: Module) -> Table:
    """Return the dict through which a module's globals can be read and set."""
    frame.run.footprint.lose_track()
    return Table(BEFORE_ALL + 1, {}, UNKNOWN, owner=module)


def any_global(frame: Frame, module: Module, pattern: str = "") -> Opaque:
    """Return a global of which only a regular expression for its name may be known."""
    return Opaque(frame.run.timeline.tick(), module, "[]", ANY_GLOBAL, detail=pattern)


def _of_opaque(frame: Frame, node: cst.CSTNode, owner: Opaque, name: str) -> Value:
    value = owner.attributes.get(name)
    if value is None:
        known = frame.run.models.attribute(frame, node, owner, name)
        if known or len(lineage(owner)) > policy.UNKNOWN_ATTRIBUTES:
            frame.run.footprint.read(owner, name, None)
            return known or UNKNOWN
        value = owner.attributes[name] = Opaque(owner.born, owner, name)
    frame.run.footprint.read(owner, name, value)
    return value


def mark_written(frame: Frame, value: Value) -> None:
    """Keep the identity of an unknown object that now holds something known, however deep."""
    for holder in lineage(value):
        if isinstance(holder, Opaque) and not holder.is_written:
            frame.run.change(holder)
            holder.is_written = True


def learn_base(frame: Frame, value: Opaque, base: str) -> None:
    """Note what an unknown object has turned out to be an instance of."""
    if base and not value.base:
        frame.run.change(value)
        value.base = base


def _of_plain_value(frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value:
    if isinstance(owner, Function):
        if name in ("__name__", "__qualname__"):
            return Constant(owner.name.rpartition(".")[2])
        if name == "__code__":
            return _code_of(frame, owner)
        if name == "__get__":
            return Partial(External("types.MethodType"), Arguments([owner]))
        return owner if name == "__call__" else owner.attributes.get(name, UNKNOWN)
    if isinstance(owner, Bound):
        known = {"__func__": owner.function, "__self__": owner.receiver, "__call__": owner}
        return known.get(name, UNKNOWN)
    if isinstance(owner, Partial):
        if name == "keywords" and not owner.arguments.more_keywords:
            given = owner.arguments.keywords.items()
            return Table(frame.run.timeline.tick(), dict(given), is_exact=True)
        return owner.function if name == "func" else UNKNOWN
    if isinstance(owner, Descriptor):
        return Method(owner, name)
    if isinstance(owner, Method):
        return UNKNOWN
    return frame.run.models.attribute(frame, node, owner, name) or (
        frame.unknown(owner, name) if owner is UNKNOWN else Method(owner, name)
    )


def _code_of(frame: Frame, function: Function) -> Value:
    facts = function.source.syntax.function(function.node)
    named = [parameter.name.value for parameter in facts.named]
    listed = dict.fromkeys([*named, *sorted(facts.local_names)])
    code = frame.unknown(function, "__code__")
    code.attributes["co_varnames"] = frame.tuple_of(*map(Constant, listed))
    return code


def store(
    frame: Frame,
    node: cst.CSTNode,
    owner: Value,
    name: str,
    value: Value,
    *,
    is_update: bool = False,
) -> None:
    """Set an attribute as the program does, through any setter."""
    frame.emit(node, AttributeStore, owner, name, value, is_update)
    for option in owner.options:
        if isinstance(option, Modelled | External):
            frame.run.models.set_attribute(frame, node, option, name, value)
        else:
            if isinstance(option, Instance):
                instances.intercept(frame, node, option, name, value)
                if instances.set_by_descriptor(frame, node, option, name, value):
                    continue
            write(frame, option, name, value, is_only=option is owner)


def write(frame: Frame, owner: Value, name: str, value: Value, *, is_only: bool = True) -> None:
    """Set an attribute past any setter. Unless this is the only owner, the old value may stay."""
    run = frame.run
    if isinstance(owner, Instance):
        classes.ensure_constructed(owner)
        name = owner.cls.aliases.get(name, name)
        if frame.entry is not None and name == owner.cls.main_method:
            return  # a debugging aid that would wrap every module in itself, over and over
        if name == "__dict__":
            run.change(owner)
            if value is owner:
                owner.contents = instances.own_dict(frame, owner)
            else:
                containers.update(frame, instances.own_dict(frame, owner), value, is_certain=False)
                return
    if isinstance(owner, Class | Function) and not _is_being_defined(frame, owner):
        run.revise(DEFINITIONS)
    if isinstance(owner, Object):
        run.write(owner, name)
        is_certain = run.timeline.is_certain(owner) and is_only
        old = owner.attributes.get(name) or (None if is_certain else _class_default(owner, name))
        value = frame.unknown(owner, name) if value is UNKNOWN else value
        owner.attributes[name] = value if is_certain or old is None else join(old, value)
        if isinstance(owner, Opaque) and any(one.starts_tracing for one in value.options):
            mark_written(frame, owner)
    elif isinstance(owner, Function):
        owner.attributes[name] = value
    elif isinstance(owner, Module):
        is_certain = is_only and run.timeline.branch_began == BEFORE_ALL
        if type(value) is Constant and not is_certain:
            value = join_all([modules.global_value(run, owner, name), value])
        run.write(owner.scope, name)
        owner.scope.variables[name] = value
        run.footprint.lose_track()
    else:
        run.models.escape(frame, [value])


def _is_being_defined(frame: Frame, owner: Class | Function) -> bool:
    """Whether an import or a decorator is still setting it up, so that no summary has used it."""
    is_local = isinstance(owner, Function) and owner.closure is not None
    if frame.run.timeline.is_earlier or is_local:
        born = owner.born if isinstance(owner, Class) else (owner.closure or Scope()).born
        frame.run.footprint.lose_track(born)
    return frame.run.timeline.is_earlier or is_local


def delete(frame: Frame, owner: Value, name: str) -> None:
    """Delete an instance's setting, so that the default of its class shows again."""
    for instance in options_of(owner, Instance):
        frame.run.footprint.read(instance, name, instance.attributes.get(name))
        if type(instance.attributes.get(name)) is Constant:
            default = _class_default(instance, name) or UNKNOWN
            write(frame, instance, name, default, is_only=instance is owner)


def _class_default(owner: Object, name: str) -> Value | None:
    cls = defining_class(owner.cls, name) if type(owner) is Instance else None
    return cls.attributes[name] if cls and type(cls.attributes[name]) is Constant else None
