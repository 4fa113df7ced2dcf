"""Whether code uses a name. Comments and docstrings never count."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.syntax.sources import Source, Sources
from dynamolint.project.trees import children


def _words(tree: cst.CSTNode) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, cst.Name | cst.SimpleString | cst.FormattedStringText):
            yield node.value
        elif not (isinstance(node, cst.Expr) and isinstance(node.value, cst.BaseString)):
            pending += children(node)


def is_used_in(source: Source, word: str) -> bool:
    """Whether it is in a name, an attribute, a keyword or a string that is a value."""
    if word not in source.used_words:
        is_used = word in source.text and any(word in one for one in _words(source.syntax.tree))
        source.used_words[word] = is_used
    return source.used_words[word]


def is_used_in_project(sources: Sources, word: str) -> bool:
    """Whether any file of the project uses it."""
    parsed = map(sources.parsed, sources.files_with(word))
    return any(source is not None and is_used_in(source, word) for source in parsed)
