"""The words with which a framework is told to compile, read off the text of its model."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

FRAMEWORKS = Path(__file__).parent.parent / "models" / "frameworks"

_DECLARATION = re.compile(r"^ROOT_WORDS\b[^=\n]*=((?:[\s(,]|#.*|\"\w+\"|'\w+')*)", re.MULTILINE)
_WORD_OR_COMMENT = re.compile(r"#.*|(\w+)")


@cache
def _declarations(folder: Path) -> dict[str, str]:
    """Return each file's `ROOT_WORDS`, as written. To import the files would import LibCST."""
    texts = {path.stem: path.read_text("utf-8") for path in folder.glob("*.py")}
    return {name: "\n".join(_DECLARATION.findall(text)) for name, text in texts.items()}


@cache
def root_words() -> frozenset[str]:
    """Return the words of all frameworks."""
    return frozenset(
        filter(None, _WORD_OR_COMMENT.findall("\n".join(_declarations(FRAMEWORKS).values())))
    )


def is_framework(package: str) -> bool:
    """Whether the top-level package of this name is one of those that have such words."""
    return bool(_declarations(FRAMEWORKS).get(package))
