"""Which files and top-level statements may put something into a registry, and which are run."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import libcst as cst

from dynamolint.analysis.syntax import locating
from dynamolint.analysis.syntax.changers import is_for_scripts
from dynamolint.analysis.syntax.dict_writes import may_add_to
from dynamolint.analysis.syntax.nodes import assigned_targets, statements_of
from dynamolint.analysis.syntax.sources import Site, Source, Sources
from dynamolint.analysis.syntax.top_level import TopStatement
from dynamolint.analysis.syntax.trees import Syntax

REGISTER = "register"
"""As a word, it stands for every name that begins so, since projects wrap their decorators."""

# A decorator, the head of a class, or the start of a statement that is indented once at most.
_AT_IMPORT = re.compile(
    r"^(?:[ \t]*(?:@[\w.]*|class [^:]*)|\w+ = [\w.]*|(?: {0,4}|\t)[\w.]+)", re.MULTILINE
)
_NEW_DICT = re.compile(r"^(\w+)(?::[^=\n]*)? = (?:\{|[\w.]*[dD]ict\()", re.MULTILINE)
_RENAMED = re.compile(r"\b(\w+) as ")
_TEXTS_KEPT = 32_768  # searches go through all files in turn, so a smaller cache would never hit


def files_using(sources: Sources, words: Iterable[str], loaded: Container[Path]) -> set[Path]:
    """Return the files whose text has one of these where it may run on import.

    One that is not loaded, and makes a dict of that name itself, only has a namesake.
    """
    return {
        path
        for word in sorted(words)
        for path in sources.files_with(word)
        if word in _words_at_import(text := sources.text(path))
        if path in loaded or word not in _dicts_made(text)
    }


@lru_cache(maxsize=_TEXTS_KEPT)
def _dicts_made(text: str) -> frozenset[str]:
    return frozenset(_NEW_DICT.findall(text))


@lru_cache(maxsize=_TEXTS_KEPT)
def _words_at_import(text: str) -> frozenset[str]:
    words = set(re.findall(r"\w+", " ".join(_AT_IMPORT.findall(text) + _RENAMED.findall(text))))
    has_register = any(word.startswith(REGISTER) for word in words)
    return frozenset(words | {REGISTER} if has_register else words)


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
    given = {source.path: source for source in starts}
    pending, seen = list(given), set(given)
    # A file is parsed only at its turn, since a search mostly ends long before.
    for source in filter(None, (given.get(path) or sources.parsed(path) for path in pending)):
        yield source
        for path in () if source.is_foreign else locating.run_on_import(sources, source):
            if path not in seen and sources.is_own(path):
                seen.add(path)
                pending.append(path)


def may_register_in(cls: Site, fields: Collection[str]) -> bool:
    """Whether a class may add to one of its dicts without an instance, as when it is subclassed."""
    syntax, node = cls.source.syntax, cls.node
    if not isinstance(node, cst.ClassDef) or node.keywords:
        return True
    methods = (one for one in statements_of(node.body) if isinstance(one, cst.FunctionDef))
    return any(
        syntax.uses(method, fields) and may_add_to(syntax, method, fields)
        for method in methods
        if [one.name.value for one in method.params.params[:1]] != ["self"]
    )


def has_hidden_imports(source: Source) -> bool:
    """Whether one of the project's files imports by a call, or has a library do so."""
    return not source.is_foreign and source.syntax.late_imports.has_hidden


def may_import(source: Source, path: Path) -> bool:
    """Whether a file may import another by a call, or by a statement in one of its functions."""
    if source.is_foreign:
        return False
    late = source.syntax.late_imports
    return late.has_hidden or path.stem in late.names or path.parent.name in late.names
