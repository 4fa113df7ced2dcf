"""What the environment says of a `try` that imports a package, or asks for its version."""

from __future__ import annotations

from typing import Any

import libcst as cst

from dynamolint.analysis.domain.events import FailingImport
from dynamolint.analysis.domain.frames import Block, Doubt, Frame
from dynamolint.analysis.domain.joins import is_unknown
from dynamolint.analysis.domain.kinds import is_taken_as_recent, library_name
from dynamolint.analysis.domain.values import UNKNOWN, Constant, External, Function
from dynamolint.analysis.interpreter import statements
from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.import_statements import imported_names, is_import, optional_imports
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.project.trees import dotted_name, walk

Try = cst.Try | cst.TryStar
Handler = cst.ExceptHandler | cst.ExceptStarHandler

_ANYTHING = frozenset({"Exception", "BaseException"})
NO_MODULE = _ANYTHING | {"ImportError", "ModuleNotFoundError"}
NO_DISTRIBUTION = NO_MODULE | {"PackageNotFoundError"}
_OF_QUESTIONS = (NO_DISTRIBUTION - _ANYTHING) | {"InvalidVersion"}
_QUESTIONS = ("importlib.", "packaging.", "builtins.__import__")


class SureFailureError(Exception):
    """The statement that is being walked raises, and this handler of its own frame catches that."""

    def __init__(self, handler: Handler) -> None:
        self.handler = handler


def _caught_by(handler: Handler) -> frozenset[str]:
    if handler.type is None:
        return _ANYTHING
    parts = [e.value for e in handler.type.elements] if type(handler.type) is cst.Tuple else None
    names = (getattr(part, "attr", part) for part in parts or [handler.type])
    return frozenset(name.value if type(name) is cst.Name else "?" for name in names)


def fail(frame: Frame, classes: frozenset[str]) -> None:
    """Go to the handler for an exception of these classes, if no open test stands in between."""
    attempt = frame.blocks[-1].node if frame.blocks else None
    for handler in attempt.handlers if isinstance(attempt, Try) else ():
        if classes & _caught_by(handler):
            raise SureFailureError(handler)


def try_import(frame: Frame, node: Any) -> None:
    """Fail if an import statement needs a package that is known to be missing."""
    is_tried = frame.blocks and isinstance(frame.blocks[-1].node, Try)
    if is_tried and locating.is_sure_to_fail(frame.run.sources, frame.source, node):
        frame.emit(node, FailingImport)
        fail(frame, NO_MODULE)
    elif is_tried and frame.entry is not None and frame.run.sources.project.environment is None:
        _suppose_failure(frame, node)


def _suppose_failure(frame: Frame, node: cst.CSTNode) -> None:
    """Tell the rules of an optional import, on the condition that its handler is needed."""
    attempt = frame.blocks[-1].node
    assert isinstance(attempt, Try)
    is_first = optional_imports(attempt)[:1] == [node]
    if is_first and locating.may_fall_back(frame.run.sources, frame.source, attempt):
        handler = next((one for one in attempt.handlers if _caught_by(one) & NO_MODULE), None)
        if handler is not None:
            frame.blocks.append(Block(handler, True, Doubt.CONDITIONAL, encloses=False))
            frame.emit(node, FailingImport)
            frame.blocks.pop()


def is_spared(frame: Frame, node: Try, handler: Handler) -> bool | None:
    """Whether a handler waits in vain, or None if the walked body asks the environment nothing."""
    if _only_fetches_recent_names(frame, node):
        return True  # its handlers are for older releases
    if frame.run.sources.project.environment is None:
        return None
    parts = list(walk(node.body))
    callees = [(part, frame.values.get(id(part.func))) for part in parts if type(part) is cst.Call]
    asked = [
        frame.values.get(id(call))
        for call, callee in callees
        if type(callee) is External and callee.name.startswith(_QUESTIONS)
    ]
    imports = [part for part in parts if is_import(part)]
    if not (asked or imports):
        return None
    caught, kinds = _caught_by(handler), {type(part) for part in parts}
    if caught <= _OF_QUESTIONS:
        # A helper may ask questions of its own, but hardly ever parses a version that is none.
        has_helper = any(type(callee) is Function for _, callee in callees)
        may_raise = bool(asked) and has_helper and caught != {"InvalidVersion"}
    else:
        is_busy = len(callees) > len(asked) or not kinds.isdisjoint((cst.Assert, cst.Subscript))
        may_raise = is_busy or not caught <= NO_DISTRIBUTION
    return not (
        may_raise
        or cst.Raise in kinds
        or any(answer is None or any(map(is_unknown, answer.options)) for answer in asked)
        or any(type(answer) is External and not _is_there(frame, answer) for answer in asked)
        or locating.may_fail(frame.run.sources, frame.source, imports)
    )


def _only_fetches_recent_names(frame: Frame, node: Try) -> bool:
    """Whether a `try` only imports or reads names that a recent release has, and sets constants."""
    fetched: list[str] = []
    for statement in statements_of(node.body):
        if is_import(statement) and (names := imported_names(statement)):
            fetched += names.values()
        elif isinstance(statement, cst.Assign | cst.Expr) and dotted_name(statement.value):
            value = frame.values.get(id(statement.value), UNKNOWN)
            if type(value) is not Constant:
                fetched.append(library_name(value) or "")
        else:
            return False
    return bool(fetched) and all(map(is_taken_as_recent, fetched))


def _is_there(frame: Frame, module: External) -> bool:
    return locating.is_importable(frame.run.sources, frame.source, module.name) is True


def succeeds(frame: Frame, node: Try) -> bool | None:
    """Decide whether the optional imports of a top-level `try` succeed."""
    sources = frame.run.sources
    if sources.project.environment is None:
        return None if locating.may_fall_back(sources, frame.source, node) else True
    frame.blocks.append(Block(node))
    try:
        for statement in optional_imports(node):
            statements.run_statement(frame, statement)
    except SureFailureError:
        return False
    waiting = (one for one in node.handlers if _caught_by(one) & NO_DISTRIBUTION)
    return all(is_spared(frame, node, handler) for handler in waiting) or None
