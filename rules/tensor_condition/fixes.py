import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    require,
    surely,
    values,
    walk,
)

_Span = cst.CSTNode | tuple[cst.CSTNode, cst.CSTNode]


def _only_statement(suite: cst.BaseSuite) -> cst.CSTNode:
    require(len(suite.body) == 1)
    line = suite.body[0]
    require(not isinstance(line, cst.SimpleStatementLine) or len(line.body) == 1)
    return line.body[0] if isinstance(line, cst.SimpleStatementLine) else line


def _whole_test(context: Context, editor: Editor) -> tuple[cst.CSTNode, bool]:
    """Return the `if`, `assert` or conditional that the tensor alone decides, and if negated."""
    condition = context.node
    require(isinstance(context.value(condition), values.Tensor))
    holder = editor.parent(condition)
    is_negated = isinstance(holder, cst.UnaryOperation) and isinstance(holder.operator, cst.Not)
    test, holder = (holder, editor.parent(holder)) if is_negated else (condition, holder)
    require(getattr(holder, "test", None) is test)
    return holder, is_negated


def _literal_message(message: cst.CSTNode | None, otherwise: str, editor: Editor) -> str:
    if isinstance(message, cst.SimpleString) and "b" not in message.prefix:
        return editor.text(message)
    parts = walk(message) if message else ()
    words = [
        p.value if isinstance(p, cst.FormattedStringText) else "..."
        for p in parts
        if isinstance(p, cst.FormattedStringText | cst.FormattedStringExpression)
    ]
    plain = "".join(words).replace("\\n", " ").replace("\\", "").replace('"', "'")
    text = " ".join(word for word in plain.split() if word.isprintable())
    return f'"{text or otherwise}"'


def assert_in_graph(context: Context, editor: Editor) -> Rewrite:
    condition = context.node
    statement, is_negated = _whole_test(context, editor)
    negated = f"{editor.operand(condition)}.logical_not()"
    if isinstance(statement, cst.Assert):
        changes: dict[_Span, str] = {statement.test: negated} if is_negated else {}
        if statement.msg is not None and not isinstance(statement.msg, cst.SimpleString):
            changes[statement.msg] = _literal_message(statement.msg, "assertion failed", editor)
        title = "assert in the graph, which raises RuntimeError with a fixed message"
        return editor.rewrite(title, changes, is_safe=False, since="2.1")
    assert isinstance(statement, cst.If)
    raised = _only_statement(statement.body)
    require(isinstance(editor.parent(statement), cst.IndentedBlock))
    require(not any(isinstance(block.node, cst.Try) for block, _ in context.blocks()))
    error = raised.exc if isinstance(raised, cst.Raise) else None
    given = error.args[0].value if isinstance(error, cst.Call) and error.args else None
    holds = editor.operand(condition) if is_negated else negated
    message = _literal_message(given, "check failed", editor)
    check = f"{editor.module('torch')}._assert_async({holds}, {message})"
    title = "use `torch._assert_async`, which raises RuntimeError with a fixed message"
    return editor.rewrite(title, {statement: check}, is_safe=False, since="2.1")


def _linear_in(node: cst.CSTNode, context: Context) -> tuple[set[str], bool]:
    """Return the tensors of an expression that is linear in them, and if it has a float in it.

    Such an arm has the shape of its tensor, cannot raise, and has a finite gradient everywhere,
    so computing it where it is not chosen changes nothing.
    """
    if isinstance(node, cst.Integer | cst.Float):
        require(abs(node.evaluated_value) < 1e4)
        return set(), isinstance(node, cst.Float)
    if isinstance(node, cst.Name):
        require(surely(context.variable(node), values.Tensor))
        return {node.value}, False
    if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Minus):
        return _linear_in(node.expression, context)
    require(isinstance(node, cst.BinaryOperation))
    assert isinstance(node, cst.BinaryOperation)
    (left, left_float), (right, right_float) = (
        _linear_in(side, context) for side in (node.left, node.right)
    )
    is_division = isinstance(node.operator, cst.Divide)
    if is_division:
        require(isinstance(node.right, cst.Integer | cst.Float) and node.right.evaluated_value)
    elif isinstance(node.operator, cst.Multiply):
        require(not (left and right))
    else:
        require(isinstance(node.operator, cst.Add | cst.Subtract))
    return left | right, left_float or right_float or is_division


def _arms(choice: cst.CSTNode, editor: Editor) -> tuple[_Span, str, cst.CSTNode, cst.CSTNode]:
    """Return what to replace, the start of its new text, and the expressions of both arms."""
    if isinstance(choice, cst.IfExp):
        return choice, "", choice.body, choice.orelse
    block = editor.parent(choice)
    require(isinstance(choice, cst.If) and isinstance(block, cst.IndentedBlock))
    assert isinstance(choice, cst.If)
    assert isinstance(block, cst.IndentedBlock)
    first = _only_statement(choice.body)
    span: _Span = choice
    second = _only_statement(choice.orelse.body) if isinstance(choice.orelse, cst.Else) else None
    require(not isinstance(choice.orelse, cst.If))
    if isinstance(first, cst.Return) and first.value is not None:
        after = [
            line
            for before, line in zip(block.body, block.body[1:], strict=False)
            if before is choice
        ]
        if second is None and after and isinstance(after[0], cst.SimpleStatementLine):
            second = after[0].body[0]
            span = (choice, second)
        if isinstance(second, cst.Return) and second.value is not None:
            return span, "return ", first.value, second.value
    elif isinstance(first, cst.Assign) and len(first.targets) == 1:
        name = first.targets[0].target
        require(isinstance(name, cst.Name))
        if second is None:
            return span, f"{editor.text(name)} = ", first.value, name
        if isinstance(second, cst.Assign) and [editor.text(t.target) for t in second.targets] == [
            editor.text(name)
        ]:
            return span, f"{editor.text(name)} = ", first.value, second.value
    raise CannotFixError


def choose_in_graph(context: Context, editor: Editor) -> Rewrite:
    condition = context.node
    choice, is_negated = _whole_test(context, editor)
    span, start, *arms = _arms(choice, editor)
    (first, first_float), (second, second_float) = (_linear_in(arm, context) for arm in arms)
    require(len(first) == 1 and first == second)
    (tensor,) = surely(context.value(condition), values.Tensor)
    test = (
        editor.text(condition)
        if tensor.is_scalar and tensor.dtype == "bool"
        else f"{editor.operand(condition)}.bool().reshape(())"
    )
    written = ", ".join(map(editor.text, reversed(arms) if is_negated else arms))
    changes = ["may promote an integer result to float"] * (first_float != second_float)
    changes += ["gives a copy in place of the tensor itself"] * any(
        isinstance(a, cst.Name) for a in arms
    )
    title = "choose with `torch.where`" + (f", which {' and '.join(changes)}" if changes else "")
    where = f"{start}{editor.module('torch')}.where({test}, {written})"
    return editor.rewrite(title, {span: where}, is_safe=not changes)
