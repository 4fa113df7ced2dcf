"""Skipping a call while compiling, where its arguments do nothing that would be missed."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.joins import is_none, is_unknown, options_of, surely
from dynamolint.analysis.domain.kinds import defining_class
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.models.torch.tables.tensors import TENSOR_ONLY_METHODS, operator
from dynamolint.api import values
from dynamolint.api.context import Context
from dynamolint.api.fixes.editor import Editor, require
from dynamolint.api.fixes.expressions import DRAWING
from dynamolint.project.trees import walk

_ONLY_LOOKING = (
    "len",
    "str",
    "repr",
    "type",
    "int",
    "float",
    "bool",
    "round",
    "abs",
    "format",
    "id",
    "isinstance",
)
_ITERATING = ("list", "tuple", "set", "sorted", "sum", "min", "max", "any", "all")
_HARMLESS_METHODS = ("format", "keys", "items", "get", "item", "tolist", "numpy", "size", "upper")
_OF_STRINGS = ("lower", "upper", "strip", "title", "replace", "split", "ljust", "rjust", "center")
_OF_TENSORS = TENSOR_ONLY_METHODS | {"size", "dim", "norm"}
_QUERIES = (
    *("math.", "time.time", "time.perf_counter", "time.monotonic", "os.getpid"),
    *("torch.cuda.memory_", "torch.cuda.max_memory_"),
    *("torch.distributed.get_rank", "torch.distributed.get_world_size"),
)
_CHANGING = ("add", "sort", "backward", "retain_grad", "put", "resize", "rename", "batch_norm")
_SHOWING = ("__repr__", "__str__", "__format__")


def _is_read_again(node: cst.CSTNode, context: Context) -> bool:
    """Whether iterating leaves it as it was, which an iterator does not."""
    match node:
        case cst.List() | cst.Set() | cst.ListComp() | cst.SetComp() | cst.GeneratorExp():
            return True  # it is new, and its parts are judged for themselves
        case cst.Call(func=cst.Attribute(attr=cst.Name("keys" | "items" | "values"))):
            return True
        case cst.Call(func=cst.Name("sorted" | "list" | "tuple" | "set")):
            return True
    return all(
        isinstance(one, values.Tensor | values.Table | values.Constant)
        or (isinstance(one, values.Series) and one.kind == "tuple")
        for one in context.value(node).options
    )


def _is_harmless_call(call: cst.Call, context: Context, editor: Editor) -> bool:
    name = editor.scopes.qualified(call.func) or ""
    if name.startswith("builtins."):
        verb = name.removeprefix("builtins.")
        is_kept = all(_is_read_again(given.value, context) for given in call.args)
        if verb in ("getattr", "hasattr") and call.args:  # an object of the user's may run code
            return not options_of(context.value(call.args[0].value), values.Instance)
        return verb in _ONLY_LOOKING or (verb in _ITERATING and is_kept)
    if not isinstance(call.func, cst.Attribute) or any(
        given.keyword and given.keyword.value in ("out", "inplace") for given in call.args
    ):
        return False
    verb = call.func.attr.value
    if verb.endswith("_") or verb in _CHANGING or any(word in verb for word in DRAWING):
        return False
    if name:
        return name.startswith(_QUERIES) or bool(operator(name))
    if verb == "join" and isinstance(call.func.value, cst.SimpleString):
        return all(_is_read_again(given.value, context) for given in call.args)
    receivers = context.value(call.func.value).options
    if all(is_none(one) or is_unknown(one) or type(one) is values.Tensor for one in receivers) and (
        verb in _OF_TENSORS or verb in ("lower", "upper")
    ):
        return True
    if all(isinstance(one, values.Tensor) for one in receivers):
        return verb in _HARMLESS_METHODS or bool(operator(f"torch.Tensor.{verb}"))
    is_plain = (values.Constant, values.Scalar, values.Table, values.Array)
    return verb in (*_HARMLESS_METHODS, *_OF_STRINGS, "values") and all(
        isinstance(one, is_plain) for one in receivers
    )


def _does_more(part: cst.CSTNode, context: Context, editor: Editor) -> bool:
    """Whether evaluating this part of an argument may change something."""
    match part:
        case cst.NamedExpr() | cst.Yield() | cst.Await():
            return True
        case cst.Call():
            return not _is_harmless_call(part, context, editor)
        case cst.Arg(keyword=cst.Name(value="file" | "stream")):
            return editor.scopes.qualified(part.value) not in ("sys.stdout", "sys.stderr")
        case cst.Arg(star="*") | cst.StarredElement():
            return not _is_read_again(part.value, context)
        case cst.ComparisonTarget(operator=cst.In() | cst.NotIn()):
            return not _is_read_again(part.comparator, context)
        case cst.CompFor():
            return not _is_read_again(part.iter, context)
        case cst.Arg(value=shown) | cst.FormattedStringExpression(expression=shown):
            owners = options_of(context.value(shown), values.Instance)
            return any(defining_class(owner.cls, name) for owner in owners for name in _SHOWING)
        case cst.Attribute(attr=cst.Name("__class__")):
            return False
        case cst.Subscript(value=cst.Attribute(attr=cst.Name("shape"))):
            return False
        case cst.Subscript() if editor.caller_uses("defaultdict"):
            return not surely(context.value(part.value), values.Tensor)
        case cst.Attribute() | cst.Subscript():
            name = part.attr.value if isinstance(part, cst.Attribute) else "__getitem__"
            owners = options_of(context.value(part.value), values.Instance)
            classes = (defining_class(owner.cls, name) for owner in owners)
            return any(
                not isinstance(cls.attributes[name], values.Constant) for cls in classes if cls
            )
    return False


def skip_while_compiling(title: str, context: Context, editor: Editor) -> Rewrite:
    """Put the present call, which must be a whole statement, under `if not is_compiling():`."""
    call, statement = context.node, editor.parent(context.node)
    require(isinstance(statement, cst.Expr) and isinstance(call, cst.Call))
    assert isinstance(call, cst.Call)
    parts = (part for given in call.args for part in walk(given))
    require(not any(_does_more(part, context, editor) for part in parts))
    inner, text = editor.indent_of(statement) + editor.indent_unit, editor.text(statement)
    if '"""' not in text and "'''" not in text and "\\\n" not in text:
        text = text.replace("\n", f"\n{editor.indent_unit}")
    guarded = f"if not {editor.module('torch')}.compiler.is_compiling():\n{inner}{text}"
    return editor.rewrite(title, {statement: guarded}, is_safe=False, since="2.3")
