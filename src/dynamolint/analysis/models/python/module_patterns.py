"""The modules that a name may mean of which only the fixed parts are known, as in `f"nets.{x}"`."""

from __future__ import annotations

import re

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.values import Module, Value
from dynamolint.analysis.interpreter import modules
from dynamolint.project.trees import dotted_name, walk

_HOLE = "*"


def _template(frame: Frame, node: cst.BaseExpression, *, may_look_up: bool = True) -> str:
    if isinstance(text := constant_of(frame.values.get(id(node))), str):
        return text
    match node:
        case cst.FormattedString(parts=parts):
            return "".join(
                _template(frame, part.expression, may_look_up=False)
                if isinstance(part, cst.FormattedStringExpression)
                else part.value
                for part in parts
                if isinstance(part, cst.FormattedStringExpression | cst.FormattedStringText)
            )
        case cst.BinaryOperation(operator=cst.Add(), left=left, right=right):
            return "".join(_template(frame, side, may_look_up=False) for side in (left, right))
        case cst.BinaryOperation(operator=cst.Modulo(), left=cst.SimpleString() as form):
            return form.raw_value.replace("%s", _HOLE)
        case cst.Call(
            func=cst.Attribute(value=cst.SimpleString() as form, attr=cst.Name("format"))
        ):
            return re.sub(r"\{\w*\}", _HOLE, form.raw_value)
        case cst.Name(value=name) if may_look_up:
            body = frame.function.node if frame.function else frame.source.syntax.tree
            stores = (one for one in walk(body) if isinstance(one, cst.Assign))
            given = [one.value for one in stores if dotted_name(one.targets[0].target) == name]
            return _template(frame, given[0], may_look_up=False) if len(given) == 1 else _HOLE
    return _HOLE


def any_module(frame: Frame, name: cst.BaseExpression, package: object) -> Value | None:
    """Return those of one of the project's packages that fit, unless there are too many."""
    template = _template(frame, name)
    if template.startswith(".") and isinstance(package, str):
        template = package + template
    above = template.partition(_HOLE)[0].rpartition(".")[0]
    if not all(map(str.isidentifier, above.split("."))) or _HOLE not in template:
        return None
    holder = modules.import_named(frame, above)
    if not isinstance(holder, Module):
        return None
    folder = holder.path.parent if holder.path.suffix else holder.path
    rest = template[len(above) + 1 :]
    pattern = re.compile(r"\w+".join(map(re.escape, rest.split(_HOLE))))
    below = frame.run.sources.imports.own_below(folder)
    names = (".".join(p.relative_to(folder).with_suffix("").parts) for p in below)
    fitting = [one for name in names if pattern.fullmatch(one := name.removesuffix(".__init__"))]
    fitting = [one for one in fitting if one != "__init__"]
    if not 0 < len(fitting) <= policy.MODULES_OF_A_PATTERN:
        return None
    return join_all(modules.import_named(frame, f"{above}.{one}") for one in fitting)
