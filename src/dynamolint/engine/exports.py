"""Finding the calls of `torch.export` and AOTInductor, which no rule has been measured under."""

import ast
import re
from collections.abc import Iterator

from dynamolint.project.python_trees import tree_or_empty

_EXPORTER = re.compile(
    r"torch\.(?:export|_export|_dynamo|_inductor)\.(?:_trace\.)?"
    r"(?:_?export|export_for_\w+|draft_export|capture_pre_autograd_graph"
    r"|aot_compile|aoti_compile_and_package)"
)


def exports_in(text: str) -> dict[str, int]:
    """Return the dotted name of each exporter that some code calls, with the first such line."""
    nodes = list(ast.walk(tree_or_empty(text)))
    aliases = dict(pair for node in nodes for pair in _imported(node))
    found: dict[str, int] = {}
    for call in sorted((n for n in nodes if isinstance(n, ast.Call)), key=lambda n: n.lineno):
        if _EXPORTER.fullmatch(name := _dotted(call.func, aliases)):
            found.setdefault(name, call.lineno)
    return found


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.ImportFrom) and not node.level:
        yield from ((a.asname or a.name, f"{node.module}.{a.name}") for a in node.names)
    elif isinstance(node, ast.Import):
        yield from ((a.asname, a.name) for a in node.names if a.asname)


def _dotted(node: ast.expr, aliases: dict[str, str]) -> str:
    members: list[str] = []
    while isinstance(node, ast.Attribute):
        members.insert(0, node.attr)
        node = node.value
    return ".".join([aliases.get(node.id, node.id), *members]) if isinstance(node, ast.Name) else ""
