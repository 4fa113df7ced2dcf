"""Python's tree of a file, with a stand-in for each statement that is too new for this Python."""

from __future__ import annotations

import ast
import keyword
import re
import warnings
from collections.abc import Iterator

from dynamolint.analysis.syntax.outlines import top_level_statements
from dynamolint.analysis.syntax.root_words import root_words
from dynamolint.project.text import code_only, logical_line_end

_HEADER = re.compile(r"^(?:async\s+)?(def|class)[\s\\]+(\w+)", re.MULTILINE)
_TARGET = re.compile(r"(\w+)\s*(?::[^=\n]*)?=(?!=)")
_IMPORT = re.compile(r"^[ \t]*(?:lazy +)?((?:from|import)\b)", re.MULTILINE)
_DOTTED = re.compile(r"(\.\s*)?\b([^\W\d]\w*(?:\.[^\W\d]\w*)*)(\s*\()?")


def statements_in(text: str) -> list[ast.stmt]:
    """Return a file's statements. A stand-in has the name, the imports and the names of its own."""
    if (whole := _parsed(text)) is not None:
        return whole
    pieces = (text[start:end] for start, end in top_level_statements(code_only(text)))
    return [one for piece in pieces for one in _parsed(piece) or _stand_in(piece)]


def _parsed(text: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, MemoryError, RecursionError, ValueError):
        return None


def _stand_in(text: str) -> list[ast.stmt]:
    code = code_only(text)
    lines = (code[m.start(1) : logical_line_end(code, m.start(1))] for m in _IMPORT.finditer(code))
    imports = [statement for line in lines for statement in _parsed(line) or ()]
    header, target = _HEADER.search(code), _TARGET.match(code)
    own = code[: header.start()] + code[header.end() :] if header else code
    strings = [repr(word) for word in root_words() if re.search(f"[\"']{word}[\"']", text)]
    values = f"[{', '.join([*_dotted_names(own), *strings])}]"
    if header is None:
        return imports + (_parsed(f"{target[1]} = {values}" if target else values) or [])
    definitions = _parsed(f"{header[1]} {header[2]}(*_): {values}") or []
    for definition in definitions:
        assert isinstance(definition, ast.FunctionDef | ast.ClassDef)
        definition.body += imports
    return definitions


def _dotted_names(code: str) -> Iterator[str]:
    for dot, name, call in dict.fromkeys(_DOTTED.findall(code)):
        if all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".")):
            yield "()." * bool(dot) + name + "()" * bool(call)
