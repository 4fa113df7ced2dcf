"""Which top-level statements set a switch of torch.

They have no name of the project to hang on, so they run when their module is loaded. This only
picks them. What they set is found by running them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

import libcst as cst

from dynamolint.analysis.syntax.import_statements import full_name, is_import
from dynamolint.analysis.syntax.nodes import assigned_targets, statements_of
from dynamolint.project.trees import walk

_CONFIGURED = ("_dynamo", "_functorch", "_inductor", "compiler")
_CONFIGS = tuple(f"torch.{package}.config." for package in _CONFIGURED)
_ENVIRONMENT = "os.environ."
_VARIABLES = ("TORCHDYNAMO_", "TORCH_COMPILE_")
# These tell a switch even where one of the project's modules has passed its owner on.
_WORDS = frozenset(
    {"set_anomaly_enabled", "set_detect_anomaly", "set_default_device", "set_default_tensor_type"}
    | {"set_stance", "set_default_backend", "disallow_in_graph", "forbid_in_graph"}
    | {"substitute_in_graph", "capture_scalar_outputs", "capture_dynamic_output_shape_ops"}
    | {"reorderable_logging_functions", "ignore_logging_functions", "ignore_logger_methods"}
    | {"suppress_errors", "allow_rnn", "allow_in_graph"}
)
_ANY_WORD = re.compile("|".join([*sorted(_WORDS), *_VARIABLES]))


def may_set_switches(text: str) -> bool:
    """Whether a file may have such statements. Its tree decides, and this saves parsing."""
    has_config = "config" in text and any(package in text for package in _CONFIGURED)
    return has_config or _ANY_WORD.search(text) is not None


def sets_switch(
    node: cst.CSTNode, aliases: Mapping[str, str], definition: Callable[[str], cst.CSTNode | None]
) -> bool:
    """Whether a statement sets one, or calls a function of its file that does nothing else."""
    match node:
        case cst.FunctionDef(decorators=decorators):
            called = (getattr(one.decorator, "func", None) for one in decorators)
            return any(full_name(one, aliases).endswith("substitute_in_graph") for one in called)
        case cst.Expr(value=cst.Call(func=cst.Name(value=name))):
            helper = definition(name)
            if isinstance(helper, cst.FunctionDef):
                return only_switches(helper.body, aliases)
    return _switches(node, aliases)


def only_switches(suite: cst.BaseSuite, aliases: Mapping[str, str]) -> bool:
    """Whether a block sets switches, and does nothing else of note."""
    acting = [one for one in statements_of(suite) if not _is_idle(one)]
    return bool(acting) and all(_switches(one, aliases) for one in acting)


def _is_idle(node: cst.CSTNode) -> bool:
    """Whether it is an import, or a statement without calls and blocks that sets no switch."""
    is_simple = isinstance(node, cst.Expr | cst.Assign | cst.Pass)
    has_target = any(type(one) is not cst.Name for one in assigned_targets(node))
    if is_simple and not has_target:
        return not any(type(part) is cst.Call for part in walk(node))
    return is_import(node)


def _switches(node: cst.CSTNode, aliases: Mapping[str, str]) -> bool:
    match node:
        case cst.For(body=body) | cst.If(body=body) | cst.Try(body=body) | cst.With(body=body):
            return only_switches(body, aliases)
        case cst.Expr(value=cst.Call(func=cst.Name(value="setattr"), args=[owner, *_])):
            names = [f"{full_name(owner.value, aliases)}."]
        case cst.Expr(value=cst.Call(func=called)):
            inner = called.func if isinstance(called, cst.Call) else called
            names = [full_name(inner, aliases)]
        case _:
            names = [_target_name(target, aliases) for target in assigned_targets(node)]
    return any(_is_switch(name, node) for name in names)


def _target_name(target: cst.CSTNode, aliases: Mapping[str, str]) -> str:
    if isinstance(target, cst.Subscript):
        return f"{full_name(target.value, aliases)}."
    return full_name(target, aliases) if isinstance(target, cst.Attribute) else ""


def _is_switch(name: str, statement: cst.CSTNode) -> bool:
    if name.startswith(_ENVIRONMENT):
        words = (p.value for p in walk(statement) if isinstance(p, cst.SimpleString | cst.Name))
        return any(prefix in word for word in words for prefix in _VARIABLES)
    return name.startswith(_CONFIGS) or not _WORDS.isdisjoint(name.split("."))
