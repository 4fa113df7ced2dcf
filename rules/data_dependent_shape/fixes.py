"""A loop over the rows of a mask that select something, as over the experts that got a token."""

import libcst as cst

from dynamolint.api import Editor, Rewrite, dotted_name, require, walk

_SCATTERS = ("index_add_", "index_add", "index_copy_")
# These raise on an empty tensor, or make a NaN that the gradient would carry.
_NOT_FOR_EMPTY = frozenset(
    {"max", "min", "amax", "amin", "argmax", "argmin", "mean", "std", "var", "median", "topk"}
    | {"item", "norm"}
)


def visit_every_row(node: cst.CSTNode, editor: Editor) -> Rewrite:
    mask = _mask_of(node, editor)
    loop = _loop_over(node, editor)
    body = [one for line in loop.body.body for one in _statements(line)]
    _require_plain_index(loop, editor)
    selected = _selection(body, mask.value, loop)
    require(selected and all(_is_idle_if_empty(one, selected, loop, editor) for one in body))
    require(
        _NOT_FOR_EMPTY.isdisjoint(one.value for one in walk(loop.body) if type(one) is cst.Name)
    )
    # A list of one number does for a tensor of one, as an index and under `[0]`.
    rows = f"[[row] for row in range(len({mask.value}))]"
    text = f"{rows} if {editor.module('torch')}.compiler.is_compiling() else {editor.text(node)}"
    title = (
        f"while compiling, visit every row of `{mask.value}`, so that one which selects nothing "
        "runs on an empty batch, and gives gradients of zero in place of `None`"
    )
    return editor.rewrite(title, {node: text}, is_safe=False, since="2.3")


def _mask_of(node: cst.CSTNode, editor: Editor) -> cst.Name:
    """Return `mask` for `(mask.sum(dim) > 0).nonzero()` and its other spellings."""
    operands = _operands(node, ("nonzero", "argwhere"), editor)
    require(len(operands) == 1)
    hits = operands[0]
    match hits, _operands(hits, ("greater", "gt"), editor):
        case _, [counts, cst.Integer(value="0")]:
            hits = counts
        case cst.Comparison(comparisons=[link]), _:
            require(isinstance(link.operator, cst.GreaterThan | cst.NotEqual))
            require(editor.text(link.comparator) == "0")
            hits = hits.left
    operands = _operands(hits, ("sum", "any"), editor)
    require(len(operands) == 2 and type(operands[0]) is cst.Name)
    dims = [one.value for one in getattr(operands[1], "elements", ())] or [operands[1]]
    require(all(editor.text(dim).lstrip("-") in ("1", "2", "3") for dim in dims))
    assert isinstance(operands[0], cst.Name)
    return operands[0]


def _operands(node: cst.CSTNode, verbs: tuple[str, ...], editor: Editor) -> list[cst.CSTNode]:
    """Return those of such an operator, whether it is written as a method or as a function."""
    match node:
        case cst.Call(func=cst.Attribute(value=owner, attr=cst.Name(value=verb))) if verb in verbs:
            require(all(dotted_name(one.keyword) in (None, "dim") for one in node.args))
            first = [] if editor.scopes.qualified(owner) == "torch" else [owner]
            return [*first, *(one.value for one in node.args)]
    return []


def _loop_over(node: cst.CSTNode, editor: Editor) -> cst.For:
    holder = editor.parent(node)
    if isinstance(holder, cst.Assign):
        target = holder.targets[0].target
        require(len(holder.targets) == 1 and type(target) is cst.Name)
        assert isinstance(target, cst.Name)
        reads = editor.scopes.reads(target)
        require(len(reads) == len(editor.scopes.bindings(target)) == 1)
        node, holder = reads[0], editor.parent(reads[0])
    require(isinstance(holder, cst.For) and holder.iter is node and holder.orelse is None)
    assert isinstance(holder, cst.For)
    return holder


def _statements(node: cst.CSTNode) -> list[cst.CSTNode]:
    """Return the simple statements of a line, or of all the arms of an `if`."""
    match node:
        case cst.SimpleStatementLine():
            return list(node.body)
        case cst.If() | cst.Else():
            rest = [node.orelse] if isinstance(node, cst.If) and node.orelse else []
            return [one for part in (*node.body.body, *rest) for one in _statements(part)]
    return [node]


def _require_plain_index(loop: cst.For, editor: Editor) -> None:
    require(type(loop.target) is cst.Name)
    assert isinstance(loop.target, cst.Name)
    for read in editor.scopes.reads(loop.target):
        require(editor.scopes.is_inside(read, loop))
        holder = editor.parent(read)
        is_number = _is_rebound_before(read, loop, editor)
        if not is_number and isinstance(holder, cst.Subscript):
            require(editor.text(holder.slice[0].slice) == "0" and len(holder.slice) == 1)
            holder, is_number = editor.parent(holder), True
        as_number = (cst.Index, cst.Comparison, cst.FormattedStringExpression)
        if isinstance(holder, cst.Assign):
            require(is_number and dotted_name(holder.targets[0].target) == loop.target.value)
        else:
            require(isinstance(holder, as_number if is_number else cst.Index))


def _is_rebound_before(read: cst.Name, loop: cst.For, editor: Editor) -> bool:
    """Whether the loop began with `index = index[0]`."""
    first = _statements(loop.body.body[0])[0]
    is_unwrapping = editor.text(first).replace(" ", "") == f"{read.value}={read.value}[0]"
    return is_unwrapping and not editor.scopes.is_inside(read, first)


def _selection(body: list[cst.CSTNode], mask: str, loop: cst.For) -> set[str]:
    """Return the names in `a, b = torch.where(mask[index])`."""
    for statement in body:
        match statement:
            case cst.Assign(
                targets=[cst.AssignTarget(target=cst.Tuple() as names)],
                value=cst.Call(func=cst.Attribute(attr=cst.Name(value="where")), args=[given]),
            ):
                row = given.value
                if (
                    isinstance(row, cst.Call)
                    and dotted_name(getattr(row.func, "attr", None)) == "squeeze"
                ):
                    row = row.func.value  # type: ignore[attr-defined]
                if isinstance(row, cst.Subscript) and dotted_name(row.value) == mask:
                    indices = [dotted_name(getattr(one.slice, "value", None)) for one in row.slice]
                    if indices == [dotted_name(loop.target)]:
                        return {dotted_name(one.value) or "" for one in names.elements}
    return set()


def _is_idle_if_empty(node: cst.CSTNode, selected: set[str], loop: cst.For, editor: Editor) -> bool:
    """Whether a statement changes nothing outside the round, once the selection is empty."""

    def is_scatter(call: cst.CSTNode) -> bool:
        operands = _operands(call, _SCATTERS, editor)
        return len(operands) == 4 and dotted_name(operands[2]) in selected

    def is_own(target: cst.CSTNode) -> bool:
        match target:
            case cst.Tuple():
                return all(is_own(one.value) for one in target.elements)
            case cst.Subscript():
                indices = (getattr(one.slice, "value", None) for one in target.slice)
                return not selected.isdisjoint(map(dotted_name, indices))
            case cst.Name():
                bindings = editor.scopes.bindings(target)
                is_once = target.value not in selected or len(bindings) == 1
                uses = (*bindings, *editor.scopes.reads(target))
                return is_once and all(editor.scopes.is_inside(one, loop) for one in uses)
        return False

    match node:
        case cst.Assign(targets=[cst.AssignTarget(target=target)], value=value):
            into = _operands(value, _SCATTERS, editor)[:1] if is_scatter(value) else []
            return is_own(target) or [*map(dotted_name, into)] == [dotted_name(target) or ""]
        case cst.AugAssign():
            return is_own(node.target)
        case cst.Expr():
            return is_scatter(node.value)
    return isinstance(node, cst.Continue)
