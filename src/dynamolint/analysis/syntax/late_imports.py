"""The imports that a file makes other than by a statement at its top level."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property

import libcst as cst

from dynamolint.analysis.syntax.import_statements import is_import
from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.project.trees import walk

_IMPORTER = re.compile(r"import_module\w*|__import__|exec_module|load_module|entry_points|locate")
# What mmengine is told to import: a registry's keyword, and a config's key.
_PLACES, _CUSTOM = "locations", "custom_imports"
_MAY_BE_HIDDEN = re.compile(rf"\b(?:{_IMPORTER.pattern}|{_PLACES}|{_CUSTOM})\b")
_MAY_BE_INDENTED = re.compile(r"^[ \t]+(?:from|import) ", re.MULTILINE)


class LateImports:
    """Their text only spares the building of functions that cannot hold one."""

    def __init__(self, tree: cst.Module, text_of: Callable[[cst.CSTNode], str]) -> None:
        self._tree = tree
        self._text_of = text_of

    @cached_property
    def has_hidden(self) -> bool:
        """Whether the file imports by a call, or has a library do so."""
        return any(map(_is_hidden_import, self._nodes(self._tree, _MAY_BE_HIDDEN)))

    @cached_property
    def names(self) -> frozenset[str]:
        """The words in its indented import statements."""
        imports = filter(is_import, self._nodes(self._tree, _MAY_BE_INDENTED))
        return frozenset(
            one.value for node in imports for one in walk(node) if type(one) is cst.Name
        )

    def _nodes(
        self, suite: cst.Module | cst.BaseSuite, sign: re.Pattern[str]
    ) -> Iterator[cst.CSTNode]:
        for statement in statements_of(suite):
            if not sign.search(self._text_of(statement)):
                continue
            if isinstance(statement, cst.ClassDef):
                yield from self._nodes(statement.body, sign)
            else:
                yield from walk(statement)


def _is_hidden_import(node: cst.CSTNode) -> bool:
    match node:
        case cst.Call(func=cst.Name(value=name) | cst.Attribute(attr=cst.Name(value=name))):
            return _IMPORTER.fullmatch(name) is not None
        case cst.Arg(keyword=cst.Name(value=name)) if name == _PLACES:
            return True
        case cst.Name(value=name) | cst.SimpleString(raw_value=name):
            return name == _CUSTOM
    return False
