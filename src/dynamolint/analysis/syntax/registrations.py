"""Which files and top-level statements may put something into a registry, and which are run."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import libcst as cst

from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.changers import is_for_scripts
from dynamolint.analysis.syntax.nodes import assigned_targets
from dynamolint.analysis.syntax.sources import Source, Sources
from dynamolint.analysis.syntax.top_level import TopStatement
from dynamolint.analysis.syntax.trees import Syntax

REGISTER = "register"
"""As a word, it stands for every name that begins so, since projects wrap their decorators."""

_HIDDEN_IMPORT = re.compile(
    r"\b(?:import_module\w*|__import__|exec_module|load_module|entry_points|locate)\("
    r"|\blocations\s*=|\bcustom_imports\b"
)


def files_using(sources: Sources, words: Iterable[str]) -> set[Path]:
    """Return the files whose text has one of these where it may run on import."""
    found: set[Path] = set()
    for word in sorted(words):
        name = rf"\b{word}\w*" if word == REGISTER else rf"\b{word}\b"
        use = re.compile(
            rf"^(?:\s*@[\w.]*|\s*class [^:]*| {{0,4}}[\w.]*|\w+ = [\w.]*){name}|{name} as ",
            re.MULTILINE,
        )
        found.update(path for path in sources.files_with(word) if use.search(sources.text(path)))
    return found


def statements_using(syntax: Syntax, words: Collection[str]) -> Iterator[TopStatement]:
    """Yield the statements that decorate with, derive from, call or store into one of these."""
    aliases = syntax.top_level.aliases

    def is_word(name: str) -> bool:
        original = aliases.get(name, name).rpartition(".")[2]
        return original in words or (REGISTER in words and original.startswith(REGISTER))

    for statement in syntax.top_level.statements:
        names = (name for part in _parts(syntax, statement) for name in syntax.identifiers(part))
        if any(map(is_word, names)) and not is_for_scripts(syntax, statement):
            yield statement


def _parts(syntax: Syntax, statement: TopStatement) -> list[cst.CSTNode]:
    match node := statement.node:
        case cst.ClassDef():
            return [*node.decorators, *node.bases, *node.keywords]
        case cst.FunctionDef():
            return [*node.decorators]
    is_store = any(type(target) is not cst.Name for target in assigned_targets(node))
    is_acting = is_store or isinstance(node, cst.Expr | cst.For)
    return [node] if is_acting and not syntax.may_compile(node) else []


def imported_by(sources: Sources, starts: Iterable[Source]) -> Iterator[Source]:
    """Yield these files and all of the project's that importing them runs, the nearest first."""
    pending = list(starts)
    seen = {source.path for source in pending}
    for source in pending:
        yield source
        if source.is_foreign:
            continue
        paths = [*sources.imports.packages_above(source.path)]
        for statement in source.syntax.top_level.imports:
            paths += locating.imported_files(sources, source, statement.node)
        for path in paths:
            if path not in seen and sources.is_own(path) and (imported := sources.parsed(path)):
                seen.add(path)
                pending.append(imported)


def has_hidden_imports(source: Source) -> bool:
    """Whether one of the project's files imports by a call, or has a library do so."""
    return not source.is_foreign and _HIDDEN_IMPORT.search(source.text) is not None


def may_import(source: Source, path: Path) -> bool:
    """Whether a file may import another by a call, or by a statement in one of its functions."""
    if source.is_foreign:
        return False
    names = "|".join(map(re.escape, (path.stem, path.parent.name)))
    inner = rf"^[ \t]+(?:from|import) .*\b(?:{names})\b"
    return has_hidden_imports(source) or re.search(inner, source.text, re.MULTILINE) is not None
