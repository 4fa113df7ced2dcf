"""What a file's text tells without a tree: enough to plan which files need one."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from dynamolint.analysis.syntax.control_flow import may_name_operator
from dynamolint.analysis.syntax.indexes import ANY
from dynamolint.analysis.syntax.root_words import root_words
from dynamolint.project.text import code_only

MODULE_BODY = ""
OTHER_COMPILERS = ("re", "regex", "py_compile", "sre_compile")
"""The modules whose `compile` has nothing to do with torch."""

_WORD = re.compile(r"\w+")
_IMPORT = re.compile(r"import[ \t\\]+(\([^)]*\)|(?:[^\n\\]|\\\n)*)")
_IMPORT_START = re.compile(r"(?:^|[:;])[ \t\f]*(?:lazy +)?(?:from[ \t]+([\w.]*)[ \t\\\n]+)?$")
_IMPORT_CALL = re.compile(r"""(?:import_module|__import__)\(\s*f?["']([\w.]+)""")
_ALIAS = re.compile(r"(\w+)\s+as\s+(\w+)")
_CLASS = re.compile(r"class[ \t\\]+(\w+)\s*(?:\[[^\]]*\])?\s*(?:\(([^:]*)\))?\s*:")
_FORWARD = re.compile(r"def\s+forward\b")
_STATEMENT = re.compile(r"^(?!(?:else|elif|except|finally)\b)(?:[^\W\d]|[@(\[{])", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:async\s+)?(?:def|class)[\s\\]+(\w+)", re.MULTILINE)
_NOT_TORCHS_COMPILE = re.compile(rf"\b(?:{'|'.join(OTHER_COMPILERS)})\s*\.\s*compile\b")
_QUOTED_COMPILE = re.compile(r"""["']compile["']""")
_WHOLE_COMPILE = re.compile(r"compile\b(?<!\wcompile)")
_STAR = re.compile(r"import\s*\*")
_STAR_IMPORT = re.compile(r"^\s*from\s+(\.*)([\w.]*)\s+import\s*\*", re.MULTILINE)
_ALL = re.compile(r"""__all__\s*=\s*[\[(]([\s\w"',]*)[\])]\s*\n""")
_ATTRIBUTE = re.compile(r"""[."'][\s\\]*(\w+)""")
_EXPORTER = re.compile(r"\b(?:_?export\b|export_for_|draft_export|aoti?_compile)")
_DICT_HOOK = re.compile(r"__[gs]etattr__\b|__dict__\s*=[^=]")


class Outline(NamedTuple):
    imported: list[str]
    """Every word in its import statements, `*` for a star, and `ANY` for an import by a call."""
    aliases: list[tuple[str, str]]
    classes: list[tuple[str, list[str]]]
    """Each class with the words in its list of bases, and `forward` if it has that method."""
    may_compile: bool
    has_hook_or_dict: bool
    may_suppress: bool
    may_export: bool
    shape: str = ""
    """A digest of all the above."""
    attributes: str = ""
    """The words that follow a dot or a quote, as one text, since only a new plan needs them."""


def _imports(code: str) -> Iterator[tuple[str, str]]:
    """Yield what comes before and after the keyword of each import statement."""
    for match in _IMPORT.finditer(code):
        line_start = code.rfind("\n", 0, match.start()) + 1
        if start := _IMPORT_START.search(code[line_start : match.start()]):
            yield start[1] or "", match[1]


def import_aliases(text: str) -> list[tuple[str, str]]:
    """Return the two names around each `as` in a file's imports."""
    return [pair for _, names in _imports(code_only(text)) for pair in _ALIAS.findall(names)]


def outline_of(text: str, compile_words: frozenset[str]) -> Outline:
    """Return the outline of a file's code. Comments and strings count only as suppressions."""
    code = code_only(text)
    imported: set[str] = set()
    aliases = []
    for module, names in _imports(code):
        imported.update(_WORD.findall(f"{module} {names}"), "*" * ("*" in names))
        aliases += _ALIAS.findall(names) if " as" in names else []
    if "import_module" in code or "__import__" in code:
        imported.add(ANY)
        calls = (call for call in _IMPORT_CALL.finditer(text) if code[call.start()] != " ")
        imported.update(word for call in calls for word in _WORD.findall(call[1]))
    headers = list(_CLASS.finditer(code))
    classes = []
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        end = following.start() if following else len(code)
        has_forward = _FORWARD.search(code, header.end(), end) is not None
        classes.append((header[1], _WORD.findall(header[2] or "") + ["forward"] * has_forward))
    may_compile = _has_compile(code) or ("dynamo" in code and "optimize" in code)
    may_compile = may_compile or any(word in text for word in root_words())
    may_compile = may_compile or may_name_operator(code)
    may_compile = may_compile or ("getattr" in code and bool(_QUOTED_COMPILE.search(text)))
    outline = Outline(
        sorted(imported),
        aliases,
        classes,
        may_compile or any(word in code for word in compile_words - {"compile"}),
        "register_forward_" in code or (bool(classes) and _DICT_HOOK.search(code) is not None),
        "DYN" in text or "dynamolint" in text,
        "torch" in imported and _may_export(code),
    )
    attributes = " ".join(dict.fromkeys(_ATTRIBUTE.findall(text)))
    return outline._replace(shape=f"{zlib.crc32(ascii(outline).encode()):x}", attributes=attributes)


def _may_export(code: str) -> bool:
    return ("export" in code or "aot" in code) and _EXPORTER.search(code) is not None


def importers_in(outlines: Mapping[Path, Outline]) -> dict[str, list[Path]]:
    """Return, for each word, the files that have it in an import statement."""
    importers = defaultdict(list)
    for path, outline in outlines.items():
        for word in outline.imported:
            importers[word].append(path)
    return importers


def names_compile(text: str) -> bool:
    """Whether this code has the word `compile`, and not only that of regular expressions."""
    return "compile" in text and _has_compile(code_only(text))


def _has_compile(code: str) -> bool:
    has_word = _WHOLE_COMPILE.search(code) is not None  # this mostly spares the slower search
    return has_word and _WHOLE_COMPILE.search(_NOT_TORCHS_COMPILE.sub("", code)) is not None


def star_imports(text: str) -> list[tuple[int, str]]:
    """Return the number of dots and the dotted name of each `from ... import *`."""
    found = _STAR_IMPORT.findall(code_only(text)) if _STAR.search(text) else []
    return [(len(dots), dotted) for dots, dotted in found]


def likeness(module: str, name: str) -> int:
    """Return how many first letters a module's own name shares with that of a class."""
    pair = [text.replace("_", "").lower() for text in (module.rpartition(".")[2], name)]
    return len(commonprefix(pair))  # noqa: RUF071 (these are names, not paths)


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
    code = code_only(text).replace("\f", "")
    units: dict[str, str] = defaultdict(str)
    for start, end in top_level_statements(code):
        piece = code[start:end]
        if not piece.startswith(("import ", "from ")) or ";" in piece:
            header = _DEFINITION.search(piece)
            units[header[1] if header else MODULE_BODY] += piece
    return units


def top_level_statements(code: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each statement, with its decorators, in code that has no strings."""
    start, last, depth, is_decorated = 0, 0, 0, False
    for match in _STATEMENT.finditer(code):
        piece, last = code[last : match.start()], match.start()
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
        if depth <= 0:
            if not is_decorated:
                yield start, last
                start = last
            depth, is_decorated = 0, match[0] == "@"
    yield start, len(code)
