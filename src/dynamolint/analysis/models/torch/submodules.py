"""The modules below a module: listing them, finding them by name, and replacing them."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.kinds import defining_class, underlying
from dynamolint.analysis.domain.tensors import MemberName
from dynamolint.analysis.domain.values import (
    BEFORE_ALL,
    NONE,
    STR,
    UNKNOWN,
    Arguments,
    Constant,
    Either,
    Function,
    Instance,
    Mutable,
    Opaque,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE, Compiled
from dynamolint.analysis.interpreter import attributes, containers, exactness, parts
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch.kinds import is_module

_Named = dict[Value, str | None]
"""Modules, each with its dotted name if that is known."""


def _children(module: Value) -> _Named:
    named: list[tuple[str | None, Value | None]] = []
    if isinstance(module, Compiled):
        return dict.fromkeys(module.target.options)
    if isinstance(module, Opaque) and is_module(module):
        named = [(None, module.wraps)]
    elif isinstance(module, Instance):
        held = containers.contents_of(module)
        named += [(None if name == "[]" else name, v) for name, v in module.attributes.items()]
        if isinstance(held, Series):  # the next position stands for all the rest
            named += [(str(index), part) for index, part in enumerate([*held.items, held.rest])]
        elif isinstance(held, Table):
            named += [*((str(key), part) for key, part in held.entries.items()), (None, held.rest)]
    found: _Named = {}
    for name, part in named:
        for option in filter(is_module, part.options if part else ()):
            found.setdefault(option, name)
    return found


def _below(frame: Frame, module: Value) -> _Named:
    found: _Named = {module: ""}
    pending = [module]
    for parent in pending:
        path = found[parent]
        for child, name in _children(parent).items() if len(found) < policy.SUBMODULES else ():
            if child not in found:
                found[child] = None if None in (path, name) else f"{path}.{name}".lstrip(".")
                pending.append(child)
        _consult(frame, parent)
    return found


def _consult(frame: Frame, module: Value) -> None:
    """All its attributes have been looked at, which no footprint can list."""
    frame.run.footprint.lose_track(module.born if isinstance(module, Mutable) else BEFORE_ALL)


def descendants(frame: Frame, module: Value) -> list[Value]:
    """Return a module and all the modules below it."""
    return list(_below(frame, module))


def repeated_blocks(module: Value) -> Iterator[tuple[str, str]]:
    """Yield the dotted name of each outermost list of like blocks below a module, and their class.

    It tells no footprint, and so is for after a walk.
    """
    paths, pending = {module: ""}, [module]
    for parent in pending:
        if isinstance(parent, Instance) and (cls := _class_of_blocks(parent)):
            yield paths[parent].lstrip("."), cls
            continue
        for child, name in _children(parent).items() if len(paths) < policy.SUBMODULES else ():
            if name and name.isidentifier() and child not in paths:
                paths[child] = f"{paths[parent]}.{name}"
                pending.append(child)


def _class_of_blocks(holder: Instance) -> str | None:
    """A single layer is too little to be worth compiling on its own."""
    held = containers.contents_of(holder)
    if not isinstance(held, Series) or (held.rest is None and len(held.items) < 2):
        return None
    blocks = [one for part in (*held.items, held.rest) if part for one in part.options]
    owners = {type(one) is Instance and defining_class(one.cls, "forward") for one in blocks}
    owner = owners.pop() if len(owners) == 1 else None
    return owner.name if owner and all(map(_children, blocks)) else None


def _members(call: Call, *, is_deep: bool) -> _Named:
    """The project's own classes come first, since a join keeps only so many."""
    assert call.receiver is not None
    _consult(call.frame, call.receiver)
    found = _below(call.frame, call.receiver) if is_deep else _children(call.receiver)
    listed = sorted((one for one in found if not isinstance(one, Compiled)), key=_is_stock)
    return {one: found[one] for one in listed} | dict.fromkeys(_unlisted(call, found))


def _is_stock(module: Value) -> bool:
    return isinstance(module, Instance) and module.cls.definition is None


def _unlisted(call: Call, found: _Named) -> Iterator[Value]:
    for module in found or [call.receiver]:
        if isinstance(module, Opaque) and not _children(module):
            yield any_part(call, module)


def any_part(call: Call, module: Value) -> Value:
    """Return what stands for every module below one that has no source."""
    part = call.machine.get(module, "[]")
    if isinstance(part, Opaque):
        attributes.learn_base(call.frame, part, MODULE)
    return part


def call_inside(call: Call, module: Opaque, name: str, callee: Value) -> None:
    """Give a module without source a part, which each of its blocks is taken to call."""
    block = any_part(call, module)
    call.machine.set(block, name, Opaque(module.born, block, name, wraps=callee))
    attributes.mark_written(call.frame, block)


def listing(call: Call, member: Value) -> Value:
    """Return what `parameters()` or one of its kin gives, with names if the method has them."""
    if call.verb.startswith("named_"):
        member = call.frame.tuple_of(_any_name(call), member)
    return Series(call.frame.run.timeline.tick(), "list", [], member, is_generator=True)


def _any_name(call: Call) -> Value:
    return MemberName(call.receiver) if call.receiver and call.frame.entry is None else STR


@models(MODULE, "modules children named_modules named_children")
def _submodules(call: Call) -> Value:
    frame, members = call.frame, _members(call, is_deep=call.verb.endswith("modules"))
    is_named = call.verb.startswith("named_") and not call.arguments.values()
    if call.verb.endswith("children") and _has_sure_children(call):
        named = _children(call.receiver or UNKNOWN).items()
        return frame.list_of(*(frame.tuple_of(Constant(n), m) if is_named else m for m, n in named))
    if not (is_named and members and frame.entry is None and isinstance(call.receiver, Instance)):
        return listing(call, join_all(members))
    pairs: list[Value] = [
        frame.tuple_of(_any_name(call) if name is None else Constant(name), module)
        for module, name in members.items()
    ]
    # A join would merge the pairs, and so part each name from its module.
    kept, others = pairs[: policy.OPTIONS - 1], pairs[policy.OPTIONS - 1 :]
    kept += [join_all(others)] if others else []
    return frame.list_of(rest=Either(tuple(kept)) if len(kept) > 1 else kept[0])


def _has_sure_children(call: Call) -> bool:
    module = call.receiver
    if not isinstance(module, Instance) or not exactness.is_as_left(call.frame, module, ""):
        return False
    held = module.contents
    listed = held.items if isinstance(held, Series) else held.entries.values() if held else ()
    is_open = "[]" in module.attributes or (held is not None and held.rest is not None)
    values = [*module.attributes.values(), *listed]
    return not is_open and not any(
        type(one) is Either and any(map(is_module, one.options)) for one in values
    )


@models(MODULE, "get_submodule")
def _get_submodule(call: Call) -> Value:
    path = constant_of(call.argument(0, "target"))
    return _at(call, path) if isinstance(path, str) else join_all(_members(call, is_deep=True))


def _at(call: Call, path: str) -> Value:
    found = call.receiver or UNKNOWN
    for name in filter(None, path.split(".")):
        if name.isdecimal():
            found = containers.element(call.machine.iterate(_values_of(call, found)))
        else:
            found = call.machine.get(found, name)
    return found


def _values_of(call: Call, container: Value) -> Value:
    held = containers.contents_of(container)
    return call.frame.list_of(rest=containers.any_value(held)) if type(held) is Table else container


@models(MODULE, "set_submodule")
def _set_submodule(call: Call) -> Value:
    path, new = constant_of(call.argument(0, "target")), call.argument(1, "module")
    holders = descendants(call.frame, call.receiver or UNKNOWN)
    if not [holder for holder in holders if parts.put_back(call.frame, holder, new)]:
        above, _, name = path.rpartition(".") if isinstance(path, str) else ("", "", "[]")
        for holder in _at(call, above).options:
            call.machine.set(holder, name, new, is_certain=name != "[]")
    return NONE


@models(MODULE, "apply")
def _apply(call: Call) -> Value | None:
    function = call.argument(0, "fn")
    body = underlying(function)
    is_in_bulk = call.frame.run.timeline.is_earlier or call.frame.run.is_assuming
    if isinstance(body, Function) and call.frame.entry is None and is_in_bulk:
        written = " ".join(body.source.syntax.identifiers(body.node))
        targets = body.source.syntax.function(body.node).targets
        is_setting = any(type(target) is cst.Attribute for target in targets)
        if not is_setting and not any(word in written for word in ("hook", "compile", "setattr")):
            return call.receiver  # it initialises weights
    members = join_all(_members(call, is_deep=True))
    is_compiling = isinstance(body, Function) and body.source.syntax.may_compile(body.node)
    for member in members.options if is_compiling else [members]:
        call.machine.call(function, Arguments([member]))
    return call.receiver if is_module(call.receiver or UNKNOWN) else UNKNOWN
