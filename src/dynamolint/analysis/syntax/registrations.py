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
from dynamolint.project.trees import dotted_name

REGISTER = "register"
"""As a word, it stands for every name that begins so, since projects wrap their decorators."""

BASE = "class "
"""Before a word, it stands for deriving from that class. Most bases register nothing."""

# A decorator, or the start of a statement that is indented once at most.
_AT_IMPORT = re.compile(r"\n(?:[ \t]*+@[\w.]*+|\w++ = [\w.]*+|(?:\t| {0,4})[\w.]++)")
_CLASS_HEAD = re.compile(r"class \w[^:]*+")
_CALLED = re.compile(r"(\w++)\(")
_METACLASS = re.compile(r"type|[\w.]*Meta\w*")
_RENAMED_BACKWARDS = re.compile(r" sa (\w+)")  # a pattern is quick if it begins with a literal
_NEW_DICT = re.compile(r"^(\w+)(?::[^=\n]*)? = (?:\{|[\w.]*[dD]ict\()", re.MULTILINE)
_TEXTS_KEPT = 32_768  # searches go through all files in turn, so a smaller cache would never hit


def files_using(sources: Sources, words: Iterable[str], loaded: Container[Path]) -> set[Path]:
    """Return the files whose text has one of these where it may run on import.

    One that is not loaded, and makes a dict of that name itself, only has a namesake.
    """
    return {
        path
        for word in sorted(words)
        for path in sources.files_with(word.removeprefix(BASE))
        if _is_used(word, text := sources.text(path))
        if path in loaded or word not in _dicts_made(text)
    }


def _is_used(word: str, text: str) -> bool:
    name = word.removeprefix(BASE)
    return name in (_words_at_import if name == word else _bases)(text) or name in _renamed(text)


@lru_cache(maxsize=_TEXTS_KEPT)
def _renamed(text: str) -> frozenset[str]:
    return frozenset(word[::-1] for word in _RENAMED_BACKWARDS.findall(text[::-1]))


@lru_cache(maxsize=_TEXTS_KEPT)
def _bases(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", " ".join(_CLASS_HEAD.findall(text))))


@lru_cache(maxsize=_TEXTS_KEPT)
def _dicts_made(text: str) -> frozenset[str]:
    return frozenset(_NEW_DICT.findall(text))


@lru_cache(maxsize=_TEXTS_KEPT)
def _words_at_import(text: str) -> frozenset[str]:
    words = set(re.findall(r"\w+", " ".join(set(_AT_IMPORT.findall(f"\n{text}")))))
    heads = (head.partition("(")[2] for head in _CLASS_HEAD.findall(text))
    words.update(_CALLED.findall(" ".join(heads)))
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
        is_user = any(map(is_word, names)) or derives_from(syntax, statement.node, words)
        if is_user and not is_for_scripts(syntax, statement):
            yield statement


def derives_from(syntax: Syntax, node: cst.CSTNode, words: Container[str]) -> bool:
    """Whether this is a class whose head names one of the bases among these words."""
    aliases = syntax.top_level.aliases
    return isinstance(node, cst.ClassDef) and any(
        BASE + aliases.get(name, name).rpartition(".")[2] in words
        for part in (*node.bases, *node.keywords)
        for name in syntax.identifiers(part)
    )


def sees_subclasses(classes: Iterable[Site], names: Collection[str]) -> bool:
    """Whether deriving from a class and its bases may run code that uses one of these names."""
    methods = []
    for site in classes:
        if not isinstance(node := site.node, cst.ClassDef):
            continue
        is_metaclass = any(_METACLASS.fullmatch(dotted_name(one.value) or "") for one in node.bases)
        syntax = site.source.syntax
        if is_metaclass or node.keywords or any(syntax.uses(one, names) for one in node.decorators):
            return True
        methods += [(syntax, m) for m in statements_of(node.body) if isinstance(m, cst.FunctionDef)]
    hooks = [(syntax, one) for syntax, one in methods if one.name.value == "__init_subclass__"]
    users = {one.name.value for syntax, one in methods if hooks and syntax.uses(one, names)}
    return any(syntax.uses(hook, {*names, *users} - {hook.name.value}) for syntax, hook in hooks)


def _parts(syntax: Syntax, statement: TopStatement) -> list[cst.CSTNode]:
    match node := statement.node:
        case cst.ClassDef():
            heads = (given.value for given in (*node.bases, *node.keywords))
            return [*node.decorators, *(head for head in heads if type(head) is cst.Call)]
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
