"""Flags in which an object records that it is being compiled, and which then guard as that does."""

from __future__ import annotations

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.values import COMPILING, Class
from dynamolint.analysis.interpreter import classes, expressions
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.project.trees import dotted_name, walk

_TESTS: WeakKeyDictionary[Syntax, dict[tuple[int, str], list[cst.Call]]] = WeakKeyDictionary()


def records_compiling(frame: Frame, cls: Class, name: str) -> bool:
    """Whether a class's methods switch an attribute on under `if is_compiling():`, and only so."""
    for owner in cls.ancestors:
        if (site := owner.definition) and site.source.syntax.reassigns(site.node, name):
            known, key = _TESTS.setdefault(site.source.syntax, {}), (id(site.node), name)
            if key not in known:
                known[key] = _tests_around_setting(site.node, name)
            if not known[key]:
                return False
            inside = classes.frame_of(frame.run, owner)
            return all(expressions.evaluate(inside, test) is COMPILING for test in known[key])
    return False


def _tests_around_setting(cls: cst.CSTNode, name: str) -> list[cst.Call]:
    """Return none, unless each such test is a call without arguments."""
    tests = {
        line: node.test
        for node in walk(cls)
        if type(node) is cst.If and type(node.test) is cst.Call and not node.test.args
        if not (dotted_name(node.test.func) or "self.").startswith("self.")
        for line in statements_of(node.body)
    }
    settings = list(_settings(cls, name))
    return [tests[one] for one in settings] if all(one in tests for one in settings) else []


def _settings(cls: cst.CSTNode, name: str) -> Iterator[cst.CSTNode]:
    """Yield the assignments of anything but False to an attribute."""
    for node in walk(cls):
        match node:
            case cst.Assign(value=cst.Name(value="False")):
                pass
            case cst.Assign(targets=targets):
                stored = (one.target for one in targets)
                if any(type(one) is cst.Attribute and one.attr.value == name for one in stored):
                    yield node
