from collections.abc import Iterator

import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    dotted_name,
    require,
    surely,
    values,
    walk,
)

_Span = cst.CSTNode | tuple[cst.CSTNode, cst.CSTNode]
# Half precision holds no more, and zero times an infinite factor is NaN in the gradient.
_LARGEST_FACTOR = 1e4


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
    require(not isinstance(condition, cst.Comparison) or len(condition.comparisons) == 1)
    return holder, is_negated


def _is_plain_text(message: cst.CSTNode) -> bool:
    is_literal = isinstance(message, cst.SimpleString | cst.ConcatenatedString)
    return is_literal and isinstance(getattr(message, "evaluated_value", None), str)


def _words_of(part: cst.CSTNode | None) -> Iterator[str]:
    if isinstance(part, cst.ConcatenatedString):
        for side in (part.left, part.right):
            yield from [side.raw_value] if isinstance(side, cst.SimpleString) else _words_of(side)
    elif isinstance(part, cst.FormattedStringText):
        yield part.value.replace("{{", "{").replace("}}", "}")
    elif isinstance(part, cst.FormattedStringExpression):
        yield "..."
    else:
        for child in part.children if part else ():
            yield from _words_of(child)


def _literal_message(message: cst.CSTNode | None, otherwise: str, editor: Editor) -> str:
    if message is not None and _is_plain_text(message):
        return editor.text(message)
    words = _words_of(message)
    plain = "".join(words).replace("\\n", " ").replace("\\", "").replace('"', "'")
    text = " ".join(word for word in plain.split() if word.isprintable())
    return f'"{text or otherwise}"'


def assert_in_graph(context: Context, editor: Editor) -> Rewrite:
    condition = context.node
    statement, is_negated = _whole_test(context, editor)
    negated = f"{editor.operand(condition)}.logical_not()"
    if isinstance(statement, cst.Assert):
        require(not editor.is_caught("AssertionError"))
        changes: dict[_Span, str] = {}
        if is_negated:
            editor.tensor(condition)
            changes[statement.test] = negated
        if statement.msg is not None and not _is_plain_text(statement.msg):
            changes[statement.msg] = _literal_message(statement.msg, "assertion failed", editor)
        title = "assert in the graph, which raises RuntimeError with a fixed message"
        return editor.rewrite(title, changes, is_safe=False, since="2.1")
    assert isinstance(statement, cst.If)
    raised = _only_statement(statement.body)
    require(isinstance(editor.parent(statement), cst.IndentedBlock))
    require(not any(isinstance(block.node, cst.Try) for block, _ in context.blocks()))
    error = raised.exc if isinstance(raised, cst.Raise) else None
    require(error and not editor.is_caught(dotted_name(getattr(error, "func", error))))
    editor.tensor(condition)
    given = error.args[0].value if isinstance(error, cst.Call) and error.args else None
    holds = editor.operand(condition) if is_negated else negated
    message = _literal_message(given, "check failed", editor)
    check = f"{editor.module('torch')}._assert_async({holds}, {message})"
    title = "use `torch._assert_async`, which raises RuntimeError with a fixed message"
    return editor.rewrite(title, {statement: check}, is_safe=False, since="2.1")


def _linear_in(node: cst.CSTNode, context: Context) -> tuple[list[cst.Name], bool]:
    """Return the tensors of an expression that is linear in them, and if it has a float in it.

    Such an arm has the shape of its tensor and a finite gradient everywhere, and raises only for
    truth values, so computing it where it is not chosen changes nothing.
    """
    if isinstance(node, cst.Integer | cst.Float):
        require(abs(node.evaluated_value) < _LARGEST_FACTOR)
        return [], isinstance(node, cst.Float)
    if isinstance(node, cst.Name):
        require(surely(context.variable(node), values.Tensor))
        return [node], False
    if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Minus):
        return _linear_in(node.expression, context)
    require(isinstance(node, cst.BinaryOperation))
    assert isinstance(node, cst.BinaryOperation)
    (left, left_float), (right, right_float) = (
        _linear_in(side, context) for side in (node.left, node.right)
    )
    is_division = isinstance(node.operator, cst.Divide)
    if is_division:
        require(isinstance(node.right, cst.Integer | cst.Float))
        assert isinstance(node.right, cst.Integer | cst.Float)
        require(node.right.evaluated_value > 1 / _LARGEST_FACTOR)
    elif isinstance(node.operator, cst.Multiply):
        require(not (left and right))
    else:
        require(isinstance(node.operator, cst.Add | cst.Subtract))
    return left + right, left_float or right_float or is_division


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
    # A test of several elements raises. In the graph, that is out of a handler's reach.
    require(not any(isinstance(block.node, cst.Try) for block, _ in context.blocks()))
    span, start, *arms = _arms(choice, editor)
    (first, first_float), (second, second_float) = (_linear_in(arm, context) for arm in arms)
    require(first and second and len({name.value for name in (*first, *second)}) == 1)
    require(not any(isinstance(part, cst.NamedExpr) for part in walk(condition)))
    operand, decider = editor.tensor(first[0]), editor.tensor(condition)
    require(
        "bool" not in operand.dtypes
        and (first_float == second_float or "int" not in operand.dtypes)
    )
    is_copy = any(isinstance(arm, cst.Name) for arm in arms)
    # Whoever writes to the result would no longer write to the tensor itself.
    require(not (is_copy and (operand.may_change or any(map(editor.needs_identity, arms)))))
    test = (
        editor.text(condition)
        if decider.is_scalar and decider.dtypes == {"bool"}
        else f"{editor.operand(condition)}.bool().reshape(())"
    )
    written = ", ".join(map(editor.text, reversed(arms) if is_negated else arms))
    has_known_dtype = None not in operand.dtypes
    shares_device = _is_only_about(first[0].value, condition, editor) or (
        operand.is_on_default_device and decider.is_on_default_device
    )
    changes = {
        "computes both arms, and so needs numbers": not has_known_dtype,
        "may promote an integer result to float": first_float != second_float
        and not has_known_dtype,
        "gives a copy in place of the tensor itself": is_copy,
        "needs the test on the same device": not shares_device,
    }
    listed = " and ".join(change for change, applies in changes.items() if applies)
    title = "choose with `torch.where`" + f", which {listed}" * bool(listed)
    where = f"{start}{editor.module('torch')}.where({test}, {written})"
    return editor.rewrite(title, {span: where}, is_safe=not listed)


def _is_only_about(name: str, condition: cst.CSTNode, editor: Editor) -> bool:
    """Whether a test is computed from this one tensor, where that is."""
    names = [part for part in walk(condition) if isinstance(part, cst.Name)]
    members = [part.attr for part in walk(condition) if isinstance(part, cst.Attribute)]
    variables = {
        one.value
        for one in names
        if not any(one is member for member in members) and editor.scopes.qualified(one) != "torch"
    }
    return variables == {name} and not any(one.value in ("to", "cuda", "cpu") for one in members)
