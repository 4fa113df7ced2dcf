"""What a branch says: the words of an error, and calls that only print, log or warn."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.domain.kinds import library_name, underlying
from dynamolint.analysis.domain.values import Function, Opaque, Value, force
from dynamolint.analysis.interpreter.functions import captured_by
from dynamolint.api.fixes.editor import Editor
from dynamolint.api.fixes.expressions import Expressions
from dynamolint.api.fixes.scopes import scopes_of
from dynamolint.project.trees import dotted_name, walk

_PRINTING = ("builtins.print", "warnings.warn")
_LEVELS = ("debug", "info", "warning", "warn", "error", "critical")
_LOGGERS = ("logging", "loguru", "absl.logging")
_DOING_MORE = (cst.Raise, cst.Assert, cst.Assign, cst.AugAssign, cst.AnnAssign, cst.Del, cst.For)


def literal_message(message: cst.CSTNode | None, otherwise: str, editor: Editor) -> str:
    """Return a string literal with the words of a message, and dots for its fields."""
    is_literal = isinstance(message, cst.SimpleString | cst.ConcatenatedString)
    if is_literal and isinstance(getattr(message, "evaluated_value", None), str):
        assert message is not None
        text = editor.text(message)
        return f"({text})" if "\n" in text else text
    plain = "".join(_words_of(message)).replace("\\n", " ").replace("\\", "").replace('"', "'")
    text = " ".join(word for word in plain.split() if word.isprintable())
    return f'"{text or otherwise}"'


def _words_of(part: cst.CSTNode | None) -> Iterator[str]:
    if isinstance(part, cst.SimpleString):
        yield part.raw_value
    elif isinstance(part, cst.FormattedStringText):
        yield part.value.replace("{{", "{").replace("}}", "}")
    elif isinstance(part, cst.FormattedStringExpression):
        yield "..."
    else:
        for child in part.children if part else ():
            yield from _words_of(child)


def only_reports(statement: cst.CSTNode, expressions: Expressions) -> bool:
    """Whether a statement prints, logs or warns, and does nothing else."""
    call = statement.value if isinstance(statement, cst.Expr) else None
    if not isinstance(call, cst.Call) or expressions.editor.captures_messages():
        return False
    if any(
        given.star or dotted_name(given.keyword) == "file" or expressions.has_effect(given.value)
        for given in call.args
    ):
        return False
    if isinstance(call.func, cst.Attribute):
        owner = expressions.value(call.func.value)
        origin = owner.made_by if isinstance(owner, Opaque) else library_name(owner) or ""
        is_logger = origin.startswith(_LOGGERS) or origin.endswith(".get_logger")
        if is_logger and call.func.attr.value.removesuffix("_once") in _LEVELS:
            return True
    return expressions.callee(call) in _PRINTING or _passes_on(expressions.value(call.func), ())


def _passes_on(callee: Value, callers: tuple[Value, ...]) -> bool:
    """Whether a function does nothing but hand a message on, as one for the first rank does."""
    function = underlying(force(callee))
    if not isinstance(function, Function) or function in callers:
        return library_name(function) in _PRINTING
    parts, scopes = list(walk(function.node.body)), scopes_of(function.source.syntax)
    calls = [part for part in parts if isinstance(part, cst.Call)]
    captured = captured_by(function)
    return (
        bool(calls)
        and not any(isinstance(part, _DOING_MORE) for part in parts)
        and all(
            scopes.qualified(call.func) in _PRINTING
            or (
                (name := dotted_name(call.func)) in captured
                and _passes_on(captured[name], (*callers, function))
            )
            for call in calls
        )
    )
