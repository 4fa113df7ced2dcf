from dataclasses import dataclass, field

import libcst as cst

from dynamolint.api import (
    GRADIENT_MODE,
    Context,
    Rule,
    dotted_name,
    events,
    facts,
    options_of,
    tensors_in,
    ticked,
    truth,
    uses_cuda_graphs,
    values,
)

from .generations import Call, Pools, runs_in_a_pool

rule = Rule()

_MARK = ", or begin each step with one `torch.compiler.cudagraph_mark_step_begin()`"
_READING_NO_DATA = frozenset(
    {"size", "dim", "ndimension", "numel", "nelement", "stride", "element_size", "get_device"}
    | {"is_tensor", "is_contiguous", "is_floating_point"}
)


def _clone(output: values.Invocation) -> str:
    callee = ticked(dotted_name(getattr(output.site.node, "func", None)), "this call")
    return f"`.clone()` the output of {callee} before the next call"


@dataclass
class _Program:
    kept: dict[values.Invocation, values.Series] = field(default_factory=dict)
    """The calls whose output was put in a list that outlives the round of a loop."""
    adds_gradients: bool = False
    """Something was made to need a gradient in place, which the value of a tensor cannot show."""


def _branches(context: Context) -> tuple[object, ...]:
    return tuple(block for block, _ in context.blocks() if block.outcome is not None)


def _pooled(given: list[values.Value], context: Context) -> list[values.Invocation]:
    """Return the calls that made these tensors, if they live in the memory of CUDA graphs."""
    pools = context.recall(Pools)
    tensors = tensors_in(given) if pools.by_device else ()
    histories = [facts.HISTORY.of(tensor) for tensor in tensors if facts.DEVICE.of(tensor) != "cpu"]
    calls = [call for known in histories if known and known.is_output for call, _ in known.outputs]
    return [call for call in calls if call in pools.of(call).calls]


def _described(invocation: values.Invocation, context: Context) -> tuple[Call, bool]:
    """Return a call as its pool sees it, and whether it surely has no backward pass."""
    gradients = context.switch(GRADIENT_MODE)
    if gradients is not None and truth(gradients.value) is False:
        is_inference = True
        witness = "read_after_next_call" if invocation.wrapper.keywords else "config_flag"
    else:
        is_inference = invocation.is_inference and not context.recall(_Program).adds_gradients
        witness = "without_gradient" if is_inference else "after_backward"
    branches = _branches(context)
    callee = context.value(context.node.func) if isinstance(context.node, cst.Call) else None
    if sum(map(uses_cuda_graphs, options_of(callee, values.Compiled))) > 1:
        branches += (object(),)  # each candidate is walked, but only one is called
    return Call(invocation, branches, witness, context.recall(Pools).marks), is_inference


@rule.eager()
def check_call(event: events.CompiledCall, context: Context) -> None:
    invocation = event.invocation
    if runs_in_a_pool(invocation):
        call, is_inference = _described(invocation, context)
        context.memory(Pools).of(invocation).run(call, is_inference=is_inference)
        for earlier, held in context.memory(_Program).kept.items():
            if earlier.site == invocation.site:
                _check_kept(earlier, held, context)
    _check_read(event.arguments.values(), context, reader=invocation)


@rule.eager("torch.compiler.cudagraph_mark_step_begin")
def note_mark(call: events.LibraryCall, context: Context) -> None:
    context.memory(Pools).marks += 1


@rule.eager("torch.Tensor.backward", "torch.autograd.backward", "torch.autograd.grad")
def note_backward(call: events.LibraryCall, context: Context) -> None:
    for device in context.recall(Pools).by_device:
        context.memory(Pools).by_device[device].awaits_backward = False


def _note_gradients(context: Context) -> None:
    if not context.recall(_Program).adds_gradients:
        context.memory(_Program).adds_gradients = True


def _needs_no_gradient(value: values.Value | None) -> bool:
    return any(facts.WITHOUT_GRADIENT.of(tensor) for tensor in options_of(value, values.Tensor))


@rule.eager("torch.Tensor.*[a-z]_")
def note_change_in_place(call: events.LibraryCall, context: Context) -> None:
    matters = call.verb == "requires_grad_" or _needs_no_gradient(call.receiver)
    if matters and not _needs_no_gradient(call.result):
        _note_gradients(context)


@rule.eager()
def note_item(store: events.ItemStore, context: Context) -> None:
    is_plain = isinstance(store.value, values.Constant) or _needs_no_gradient(store.value)
    if _needs_no_gradient(store.owner) and not is_plain:
        _note_gradients(context)


@rule.eager()
def note_attribute(store: events.AttributeStore, context: Context) -> None:
    if store.name == "requires_grad" and truth(store.value) is not False:
        _note_gradients(context)


def _check_read(
    given: list[values.Value], context: Context, reader: values.Invocation | None = None
) -> None:
    for output in _pooled(given, context):
        pool = context.recall(Pools).of(output)
        start = pool.overwriter(output, _branches(context))
        if start is None:
            continue
        message = "the next call overwrites this output before it is read"
        witness = pool.calls[output].witness
        if start.invocation is reader:
            message = "this output is passed to a compiled call, which first overwrites it"
            witness = "passed_to_next_call"
        elif start.invocation.wrapper.site != output.wrapper.site:
            culprit = context.code(start.invocation.site)
            message = f"`{culprit}` overwrites this output before it is read"
            witness = "other_callable"
        context.report(
            output.site,
            message,
            help=_clone(output) + ("" if start.marks or witness == "after_backward" else _MARK),
            witness="marked_step" if start.marks else witness,
            wrapper=output.wrapper,
        )


@rule.eager("torch.*", "builtins.print", "builtins.float", "builtins.int")
def check_operands(call: events.LibraryCall, context: Context) -> None:
    is_template = call.verb.endswith("_like") or call.verb.startswith("new_")
    if call.verb not in _READING_NO_DATA and not is_template:
        _check_read(call.operands, context)


@rule.eager()
def check_arithmetic(node: cst.BinaryOperation | cst.AugAssign, context: Context) -> None:
    if isinstance(node, cst.AugAssign):
        operands = [context.value(node.target), context.value(node.value)]
    else:
        operands = [context.value(node.left), context.value(node.right)]
    if not any(isinstance(operand, values.Series) for operand in operands):
        _check_read(operands, context)


@rule.eager()
def check_comparison(event: events.Comparing, context: Context) -> None:
    if not isinstance(event.operator, cst.Is | cst.IsNot):
        _check_read([event.left, event.right], context)


def _check_kept(output: values.Invocation, held: values.Series, context: Context) -> None:
    pool = context.recall(Pools).of(output)
    for start in pool.starts_after(output)[:1]:
        context.report(
            output.site,
            "this output is kept in a list, and the next call overwrites it",
            help=_clone(output),
            witness="marked_step" if start.marks else pool.calls[output].witness,
            wrapper=output.wrapper,
            unless=lambda: held.is_emptied,
        )


@rule.eager("list.append")
def note_collecting(call: events.LibraryCall, context: Context) -> None:
    held = call.receiver
    for output in _pooled(call.arguments.positional, context):
        if isinstance(held, values.Series) and not all(
            context.is_made_during(held, loop) for loop in output.loops
        ):
            context.memory(_Program).kept[output] = held


@rule.eager()
def check_comprehension(node: cst.ListComp, context: Context) -> None:
    held = context.value(node)
    for last in _pooled([context.value(node.elt)], context):
        rounds = [loop for loop in last.loops if loop.site.node is node]
        for earlier in context.recall(Pools).of(last).calls if rounds else ():
            is_kept = earlier.site == last.site and rounds[0] in earlier.loops
            if is_kept and earlier is not last and isinstance(held, values.Series):
                _check_kept(earlier, held, context)
