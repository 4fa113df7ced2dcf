"""Where a file registers something for custom operators."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import libcst as cst

from dynamolint.analysis.syntax.changers import is_for_scripts
from dynamolint.analysis.syntax.sources import Source
from dynamolint.analysis.syntax.top_level import TopStatement
from dynamolint.project.text import code_only
from dynamolint.project.trees import dotted_name, walk

_REGISTERING = re.compile(r"register|custom_op|triton_op|\bdefine\b|\bimpl(?:_abstract)?\b")
_FAKING = re.compile(r"register_fake|impl_abstract|register_meta|[\"']Meta[\"']")
_DEFINING = re.compile(r"custom_op\b|triton_op\b|\bdefine\(")


def may_define(text: str) -> bool:
    """Whether a file may define operators."""
    return _DEFINING.search(code_only(text)) is not None


def statements_about(source: Source, words: Collection[str]) -> Iterator[TopStatement]:
    """Yield the statements that may register something, on import, under one of these words."""
    syntax = source.syntax
    if not _REGISTERING.search(source.text):
        return
    for statement in syntax.top_level.statements:
        node = statement.node
        parts = node.decorators if isinstance(node, cst.FunctionDef | cst.ClassDef) else [node]
        text = " ".join(map(syntax.positions.text, parts))
        names = {name for part in parts for name in syntax.identifiers(part)}
        spelt = " ".join(syntax.top_level.aliases.get(name, name) for name in names)
        is_about = any(word in f"{text} {spelt}" for word in words) or _FAKING.search(text)
        if is_about and _REGISTERING.search(spelt) and not is_for_scripts(syntax, statement):
            yield statement


def lines_with_fakes(source: Source) -> Iterator[int]:
    """Yield the line of each call or decorator that may register a fake kernel."""
    for node in walk(source.syntax.tree) if _FAKING.search(source.text) else ():
        match node:
            case cst.Call(func=head) | cst.Decorator(decorator=head):
                word = head.attr.value if isinstance(head, cst.Attribute) else dotted_name(head)
            case cst.SimpleString():
                word = node.value if node.raw_value == "Meta" else None
            case _:
                continue
        if word and _FAKING.search(word):
            yield source.syntax.positions.span(node).line
