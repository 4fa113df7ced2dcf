"""Setting attributes and globals by name, and objects that are only attributes."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.run import DEFINITIONS
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Class,
    Instance,
    Module,
    Mutable,
    Opaque,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.interpreter import attributes, classes, containers, overrides, parts
from dynamolint.analysis.models.registry import Call, models

PARSED = "argparse.ArgumentParser().parse_args"
"""What makes the options of a command line."""


@models("builtins", "setattr")
@models("builtins.object", "__setattr__")
def _setattr(call: Call) -> Value:
    frame, owner, value = call.frame, call.argument(0), call.argument(2)
    for name in (constant_of(option) for option in call.argument(1).options):
        is_placed = name is not None and containers.contents_of(owner) is owner
        if not is_placed and [one for one in owner.options if parts.put_back(frame, one, value)]:
            continue
        if name is None:
            for option in owner.options:
                _set_unnamed(call, option, value)
        elif call.verb == "setattr":
            attributes.store(frame, call.node, owner, str(name), value)
        else:
            attributes.write(frame, owner, str(name), value)
    return NONE


def _set_unnamed(call: Call, owner: Value, value: Value) -> None:
    if isinstance(owner, Tensor) and call.verb == "setattr":
        attributes.store(call.frame, call.node, owner, "[]", value)
    elif not isinstance(owner, Module):
        attributes.write(call.frame, owner, "[]", value, is_only=False)
    for target in owner.target.options if isinstance(owner, Compiled) else [owner]:
        override(call, target, value)


def override(call: Call, owner: Value, value: Value) -> None:
    """Note that a value may have replaced any attribute of an object."""
    if isinstance(owner, Class):
        call.frame.run.revise(DEFINITIONS)
    elif isinstance(owner, Mutable):
        call.frame.run.change(owner)
    elif isinstance(owner, Module):
        call.frame.run.footprint.lose_track()
    overrides.write_anywhere(owner, value)


@models("builtins", "vars")
def _vars(call: Call) -> Value:
    def of(owner: Value) -> Value:
        if isinstance(owner, Opaque) and owner.made_by == PARSED:
            call.frame.run.footprint.lose_track(owner.born)
            return Table(owner.born, owner.attributes, UNKNOWN, owner=owner)  # type: ignore[arg-type]
        is_known = isinstance(owner, Instance | Module)
        return call.machine.get(owner, "__dict__") if is_known else UNKNOWN

    return join_all(map(of, call.argument(0).options))


def arguments_of_caller(call: Call) -> dict[str, Value]:
    """Return what the method that makes a call has been given, by name, as `inspect` would."""
    variables, facts = call.frame.scope.variables, call.frame.facts
    names = [parameter.name.value for parameter in facts.named[1:]] if facts else []
    return {name: variables[name] for name in names if name in variables}


@models("builtins", "globals")
def _globals(call: Call) -> Value:
    return attributes.globals_of(call.frame, call.frame.module)


@models("builtins", "exec")
def _exec(call: Call) -> Value:
    """Code in a string may assign to any variable of the namespace that it runs in."""
    frame = call.frame
    own = frame.module if frame.function is None else UNKNOWN
    namespace = call.arguments.get(2, "locals") or call.arguments.get(1, "globals") or own
    override(call, namespace, UNKNOWN)
    if isinstance(namespace, Table):
        namespace.rest, namespace.is_exact = join_all([namespace.rest, UNKNOWN]), False
    return NONE


@models("types", "SimpleNamespace")
@models("argparse", "Namespace")
def _namespace(call: Call) -> Value:
    cls = classes.library_class(call.frame.run, call.name)
    return classes.construct(call.frame, call.node, cls, call.arguments)
