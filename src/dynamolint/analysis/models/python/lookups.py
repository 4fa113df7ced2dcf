"""Finding a class or a function by a name that is not known, or by its base."""

from __future__ import annotations

import re

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.joins import join_all, options_of
from dynamolint.analysis.domain.kinds import defining_class, underlying
from dynamolint.analysis.domain.values import (
    Class,
    External,
    Function,
    Instance,
    Module,
    Opaque,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import attributes, classes, registries
from dynamolint.analysis.models.registry import Call, models

# A layer or an activation that is picked by name is not known, but it is one of torch's own.
_STOCK_PARTS = frozenset({"torch.nn", "torch.nn.functional", "torch.nn.modules.activation"})


def any_attribute(call: Call, owner: Value) -> Value:
    """Return what `getattr` may give for a name of which only an f-string's text is known."""
    frame, pattern = call.frame, _pattern(call.node)
    if isinstance(owner, Module):
        return attributes.any_global(frame, owner, pattern)
    if isinstance(owner, External) and owner.name in _STOCK_PARTS:
        return frame.unknown(made_by=owner.name)
    if isinstance(owner, Instance) and pattern:
        classes.ensure_constructed(owner)
        frame.run.footprint.lose_track(owner.born)
        names = [name for one in (owner, *owner.cls.ancestors) for name in one.attributes]
        if fitting := [name for name in names if name == "[]" or re.fullmatch(pattern, name)]:
            return join_all(call.machine.get(owner, name) for name in fitting)
    return frame.unknown(owner, "[]")


def _pattern(node: cst.CSTNode) -> str:
    match node:
        case cst.Call(args=[_, cst.Arg(value=cst.FormattedString(parts=parts)), *_]):
            texts = [p.value if isinstance(p, cst.FormattedStringText) else "" for p in parts]
            return "".join(re.escape(text) or ".*" for text in texts) if any(texts) else ""
    return ""


@models(f"{attributes.ANY_GLOBAL}()", "*")
def _call_any_global(call: Call) -> Value | None:
    """Only a call shows that a global of unknown name is a class or a function, and no setting."""
    chosen = call.receiver
    if not (isinstance(chosen, Opaque) and isinstance(chosen.parent, Module)):
        return None
    found = _definitions(call, chosen.parent, chosen.detail)
    if call.verb != "__call__":
        owners = (one for one in found if isinstance(one, Class) and defining_class(one, call.verb))
        found = [call.machine.get(owner, call.verb) for owner in owners]
    if not found:
        gaps.note(call.frame, call.node, "unknown")
    return call.machine.call(join_all(found), call.arguments) if found else None


def _definitions(call: Call, module: Module, pattern: str) -> list[Value]:
    """Return a module's public classes and functions, but for those that lead to this call."""
    if module.source is None or module.source.is_foreign or call.frame.run.is_assuming:
        return []
    run, top_level = call.frame.run, module.source.syntax.top_level
    names = [*top_level.binders]
    names += sorted(run.sources.starred(module.path)) if top_level.star_imports else []
    public = [n for n in dict.fromkeys(names) if re.fullmatch(pattern or "[^_].*", n)]
    if sum(name in top_level.binders for name in public) > policy.GLOBALS_OF_A_LOOKUP:
        return []

    def is_candidate(value: Value) -> bool:
        match underlying(value):
            case Class(definition=site):
                return site is not None
            case Function(node=node, source=source):
                return not (run.calls.active.get(id(node)) or source.syntax.may_compile(node))
        return False

    assigned = (cst.Assign, cst.AnnAssign)
    values = (
        call.machine.get(module, name)
        for name in public
        # To evaluate a variable could build a whole model, only to find that it is no class.
        if not any(isinstance(one.node, assigned) for one in top_level.binders.get(name, ()))
    )
    return [one for value in values for one in value.options if is_candidate(one)]


@models("class", "__subclasses__")
def _subclasses(call: Call) -> Value | None:
    if not isinstance(call.receiver, Class) or call.receiver.definition is None:
        return None
    return call.frame.list_of(*registries.subclasses(call.frame.run, call.receiver))


@models("class", "__new__")
@models("builtins.type", "__new__")
def _new_class(call: Call) -> Value | None:
    """In a metaclass, this makes the class whose statement is running."""
    namespaces = options_of(call.argument(3), Table)
    return namespaces[0].entries.get(classes.CLASS_CELL) if namespaces else None
