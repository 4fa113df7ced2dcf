"""What an import statement binds, and whether it may fail."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import libcst as cst

from dynamolint.analysis.syntax.nodes import statements_of
from dynamolint.project.imports import ALWAYS_INSTALLED
from dynamolint.project.trees import dotted_name, walk

_CATCHING_IMPORTS = frozenset(
    {"ImportError", "ModuleNotFoundError", "PackageNotFoundError", "Exception", "BaseException"}
)
_IMPORTING = frozenset({"import_module", "__import__"})
_ASKING = frozenset({"version", "distribution", "metadata"})


def is_import(node: cst.CSTNode) -> bool:
    """Whether a node is an import statement of any kind."""
    # Lazy imports have no class before LibCST 1.9.
    return type(node).__name__ in ("Import", "ImportFrom", "LazyImport", "LazyImportFrom")


def imported_aliases(node: Any) -> Sequence[cst.ImportAlias]:
    """Return the names that an import lists, which are none for a star."""
    return () if type(node.names) is cst.ImportStar else tuple(node.names)


def alias_name(alias: cst.ImportAlias) -> str:
    """Return the name that an import binds."""
    return (dotted_name(alias.asname.name if alias.asname else alias.name) or "").split(".")[0]


def imported_names(node: Any) -> dict[str, str]:
    """Return the dotted name behind each name that a node binds, if it is an absolute import."""
    if not is_import(node) or getattr(node, "relative", None):
        return {}
    prefix = f"{dotted_name(node.module)}." if hasattr(node, "module") else ""
    return {
        alias_name(one): prefix + ((one.asname and dotted_name(one.name)) or alias_name(one))
        for one in imported_aliases(node)
    }


def full_name(node: cst.CSTNode | None, aliases: Mapping[str, str]) -> str:
    """Return `torch.nn.Linear` for `nn.Linear`, and an empty string for what is no dotted name."""
    first, dot, rest = (dotted_name(node) or "").partition(".")
    return aliases.get(first, first) + dot + rest


def optional_imports(node: cst.Try | cst.TryStar) -> list[cst.CSTNode]:
    """Return the statements in a `try` whose import may fail without ending the program."""
    imports = [
        statement
        for statement in statements_of(node.body)
        if (is_import(statement) and not _is_always_installed(statement))
        or _imports_by_call(statement)
    ]
    return imports if imports and any(map(_survives_failed_import, node.handlers)) else []


def _imports_by_call(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Assign | cst.Expr) and any(
        (type(part) is cst.Name and part.value in _IMPORTING)
        or (type(part) is cst.Call and _asks_for_distribution(part))
        for part in walk(node.value)
    )


def _asks_for_distribution(call: cst.Call) -> bool:
    holder, _, verb = (dotted_name(call.func) or "").rpartition(".")
    return verb in _ASKING and len(call.args) == 1 and (not holder or holder.endswith("metadata"))


def _is_always_installed(node: cst.CSTNode) -> bool:
    names = imported_names(node).values()
    return bool(names) and all(name.partition(".")[0] in ALWAYS_INSTALLED for name in names)


def _survives_failed_import(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> bool:
    catches = handler.type is None or any(
        type(part) is cst.Name and part.value in _CATCHING_IMPORTS for part in walk(handler.type)
    )
    return catches and not any(type(one) is cst.Raise for one in statements_of(handler.body))
