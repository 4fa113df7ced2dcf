"""What a file's text tells without a tree: enough to plan which files need one."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.text import code_only

MODULE_BODY = ""

_WORD = re.compile(r"\w+")
_IMPORT = re.compile(r"import[ \t\\]+(\([^)]*\)|(?:[^\n\\]|\\\n)*)")
_IMPORT_START = re.compile(r"(?:^|[:;])[ \t\f]*(?:lazy +)?(?:from[ \t]+([\w.]*)[ \t\\\n]+)?$")
_ALIAS = re.compile(r"(\w+)\s+as\s+(\w+)")
_CLASS = re.compile(r"class[ \t\\]+(\w+)\s*(?:\[[^\]]*\])?\s*(?:\(([^:]*)\))?\s*:")
_FORWARD = re.compile(r"def\s+forward\b")
_STATEMENT = re.compile(
    r"^(?:(?:async\s+)?(?:def|class)[\s\\]+(\w+)|[^\W\d]|[@(\[{])", re.MULTILINE
)
_NOT_TORCHS_COMPILE = re.compile(r"\b(?:re|regex|py_compile|sre_compile)\s*\.\s*compile\b")
_WHOLE_COMPILE = re.compile(r"compile\b(?<!\wcompile)")
_STAR = re.compile(r"import\s*\*")
_STAR_IMPORT = re.compile(r"^\s*from\s+(\.*)([\w.]*)\s+import\s*\*", re.MULTILINE)
_ALL = re.compile(r"""__all__\s*=\s*[\[(]([\s\w"',]*)[\])]\s*\n""")
_DICT_HOOK = re.compile(r"__[gs]etattr__\b|__dict__\s*=[^=]")


class Outline(NamedTuple):
    imported: list[str]
    """Every word in its import statements, and `*` if it has a star import."""
    aliases: list[tuple[str, str]]
    classes: list[tuple[str, list[str]]]
    """Each class with the words in its list of bases, and `forward` if it has that method."""
    may_compile: bool
    has_hook_or_dict: bool
    may_suppress: bool
    shape: str = ""
    """A digest of the rest."""


def outline_of(text: str, compile_words: frozenset[str]) -> Outline:
    imported: set[str] = set()
    aliases = []
    for match in _IMPORT.finditer(text):
        line_start = text.rfind("\n", 0, match.start()) + 1
        if start := _IMPORT_START.search(text[line_start : match.start()]):
            imported.update(_WORD.findall(f"{start[1] or ''} {match[1]}"), "*" * ("*" in match[1]))
            aliases += _ALIAS.findall(match[1]) if " as" in match[1] else []
    headers = list(_CLASS.finditer(text))
    classes = []
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        end = following.start() if following else len(text)
        has_forward = _FORWARD.search(text, header.end(), end) is not None
        classes.append((header[1], _WORD.findall(header[2] or "") + ["forward"] * has_forward))
    may_compile = names_compile(text) or ("dynamo" in text and "optimize" in text)
    outline = Outline(
        sorted(imported),
        aliases,
        classes,
        may_compile or any(word in text for word in compile_words - {"compile"}),
        "register_forward_" in text or (bool(classes) and _DICT_HOOK.search(text) is not None),
        "DYN" in text or "dynamolint" in text,
    )
    return outline._replace(shape=f"{zlib.crc32(ascii(outline).encode()):x}")


def importers_in(outlines: Mapping[Path, Outline]) -> dict[str, list[Path]]:
    """Return, for each word, the files that have it in an import statement."""
    importers = defaultdict(list)
    for path, outline in outlines.items():
        for word in outline.imported:
            importers[word].append(path)
    return importers


def names_compile(text: str) -> bool:
    """Whether this code has the word `compile`, and not only that of regular expressions."""
    return "compile" in text and bool(
        _WHOLE_COMPILE.search(_without_other_compiles(code_only(text)))
    )


def _without_other_compiles(code: str) -> str:
    return _NOT_TORCHS_COMPILE.sub("", code) if "compile" in code else code


def star_imports(text: str) -> list[tuple[int, str]]:
    """Return the number of dots and the dotted name of each `from ... import *`."""
    found = _STAR_IMPORT.findall(text) if _STAR.search(text) else []
    return [(len(dots), dotted) for dots, dotted in found]


def exports_of(text: str) -> str:
    """Return all that a star import can learn from this file."""
    return repr((sorted(exported_names(text)), star_imports(text)))


def exported_names(text: str) -> set[str]:
    """Return at least the names that a star import of this file binds, but for its own stars."""
    listed = _ALL.search(text)
    is_final = listed is not None and text.count("__all__") == 1
    return set(_WORD.findall(listed[1] if listed and is_final else code_only(text)))


def units_of(text: str) -> dict[str, str]:
    """Return the code of each top-level function and class, and of the rest of the module."""
    code = _without_other_compiles(code_only(text).replace("\f", ""))
    units: dict[str, str] = defaultdict(str)
    name, start, decorators = MODULE_BODY, 0, ""
    for match in (*_STATEMENT.finditer(code), None):
        piece = code[start : match.start() if match else None]
        if match and sum(map(piece.count, "([{")) > sum(map(piece.count, ")]}")):
            continue
        if piece.startswith("@"):
            decorators += piece
        elif not piece.startswith(("import ", "from ")) or ";" in piece:
            units[name] += decorators + piece
            decorators = ""
        if match:
            name, start = match[1] or MODULE_BODY, match.start()
    return units
