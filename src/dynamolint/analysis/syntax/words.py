"""Whether code uses a name. Comments and docstrings never count."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.syntax.sources import Source, Sources
from dynamolint.project.trees import children


def _words(tree: cst.CSTNode) -> Iterator[cst.Name | cst.SimpleString | cst.FormattedStringText]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, cst.Name | cst.SimpleString | cst.FormattedStringText):
            yield node
        elif not (isinstance(node, cst.Expr) and isinstance(node.value, cst.BaseString)):
            pending += children(node)


def is_used_in(source: Source, word: str, *, as_whole_name: bool = False) -> bool:
    """Whether it is in a name, an attribute, a keyword or a string that is a value."""
    key = word, as_whole_name
    if key not in source.used_words:
        source.used_words[key] = word in source.text and any(
            word == one.value if as_whole_name and type(one) is cst.Name else word in one.value
            for one in _words(source.syntax.tree)
        )
    return source.used_words[key]


def is_used_in_project(sources: Sources, word: str) -> bool:
    """Whether any file of the project uses it."""
    parsed = map(sources.parsed, sources.files_with(word))
    return any(source is not None and is_used_in(source, word) for source in parsed)
