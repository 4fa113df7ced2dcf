"""The words with which a framework is told to compile, read off the text of its model."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

FRAMEWORKS = Path(__file__).parent.parent / "models" / "frameworks"

_DECLARATION = re.compile(r"^ROOT_WORDS\b[^=\n]*=((?:[\s(,]|#.*|\"\w+\"|'\w+')*)", re.MULTILINE)
_WORD_OR_COMMENT = re.compile(r"#.*|(\w+)")


@cache
def root_words() -> frozenset[str]:
    """Return the words in each framework's `ROOT_WORDS`. To import them would import LibCST."""
    texts = (path.read_text("utf-8") for path in FRAMEWORKS.glob("*.py"))
    listed = "\n".join(found for text in texts for found in _DECLARATION.findall(text))
    return frozenset(filter(None, _WORD_OR_COMMENT.findall(listed)))
