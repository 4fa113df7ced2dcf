"""`cond`, the loops, nested compile regions and flex attention, which trace given functions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import libcst as cst

from dynamolint.analysis.domain.bodies import Body, BodyKind
from dynamolint.analysis.domain.conditions import Switching
from dynamolint.analysis.domain.events import BodyResult, ControlFlow
from dynamolint.analysis.domain.frames import Frame, Mode
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.domain.observations import BreakBan
from dynamolint.analysis.domain.tensors import TENSOR, Tensor
from dynamolint.analysis.domain.values import (
    NONE,
    TRUE,
    Arguments,
    Constant,
    Decorator,
    Opaque,
    Scalar,
    Series,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled, NestedRegion
from dynamolint.analysis.interpreter import attributes, calls
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.analysis.models.torch import bodies, tracing
from dynamolint.analysis.models.torch.break_bans import banning
from dynamolint.analysis.models.torch.tensors import new_tensor
from dynamolint.analysis.syntax.control_flow import OPERATOR

renames(OPERATOR, r"torch.control_flow.\g<operator>")

_FLEX = "torch.nn.attention.flex_attention"
_EAGER_OPTIONS: dict[str, Value] = {"fullgraph": TRUE, "backend": Constant("eager")}
# Dynamo may give such a function up, but then `vmap` runs it, and has no numbers to give.
_UNDER_VMAP = ("tensor-condition", "tensor-to-number")


def _ban(name: str, witness: str = "in_cond", only: tuple[str, ...] = ()) -> BreakBan:
    return BreakBan("requested-break", witness, f"`{name}` must trace its function whole", only)


def _name(call: Call) -> str:
    return f"torch.{call.verb}" if call.verb in ("cond", "while_loop") else call.verb


@contextmanager
def _traced(call: Call) -> Iterator[Frame]:
    """Trace as the operator does, which compiles by itself if eager code calls it.

    That is not listed as a compile site: the code around it may still be compiled by others.
    """
    frame, run, name = call.frame, call.frame.run, _name(call)
    if frame.entry is not None:
        with banning(frame, _ban(name)):
            yield frame
        return
    site = frame.site(call.node)
    made = Compiled(NONE, site, name, _EAGER_OPTIONS, frame, Switching(), has_guards=False)
    wrapper = run.compiling.made.setdefault(site, made)
    run.footprint.lose_track()
    entry = tracing.entry_for(frame, wrapper)
    entry.began = run.timeline.tick()
    with run.in_mode(Mode(entry)), banning(frame, _ban(name)):
        yield frame.at(call.node)


def _run(
    frame: Frame, node: cst.CSTNode, kind: BodyKind, name: str, function: Value, given: Arguments
) -> Value:
    """Walk one body in traced code, and show its result to the rules."""
    wrapper = frame.entry.wrapper if frame.entry else None
    is_compiled = wrapper is None or wrapper.keywords is not _EAGER_OPTIONS
    body = Body(kind, name, bodies.definition_of(function), frame.site(node), wrapper, is_compiled)
    marked = bodies.with_operands(body, given, bodies.parameter_names(function))
    result = bodies.walk(frame, node, body, function, marked)
    frame.emit(node, BodyResult, body, function, result)
    return result


def _operands(call: Call, position: int, keyword: str) -> Arguments:
    given = call.arguments.get(position, keyword)
    if given is None:
        return Arguments(more_positional=call.arguments.more_positional)
    if isinstance(given, Tensor):
        return Arguments([given])
    operands = call.machine.iterate(given)
    return Arguments(list(operands.items), {}, operands.rest)


def _result(call: Call, value: Value) -> Value:
    return new_tensor(call.frame) if value is TENSOR else bodies.unmarked(value)


@models("torch.control_flow", "cond")
def _cond(call: Call) -> Value:
    test, operands = call.argument(0, "pred"), _operands(call, 3, "operands")
    arms = [call.argument(1, "true_fn"), call.argument(2, "false_fn")]
    if any(isinstance(one, Constant | Scalar) for one in test.options):
        # A Python value picks one branch, which is then called like any function.
        chosen = join_all(arms) if truth(test) is None else arms[not truth(test)]
        if call.frame.entry is None:
            return call.machine.call(chosen, operands)
        with _traced(call):
            return call.machine.call(chosen, operands)
    with _traced(call) as frame:
        results = []
        for arm in arms:
            with frame.run.timeline.perhaps():
                results.append(_run(frame, call.node, "cond", _name(call), arm, operands))
        frame.emit(call.node, ControlFlow, _name(call), results[0], results[1])
    return _result(call, join_all(results))


@models("torch.control_flow", "while_loop")
def _while_loop(call: Call) -> Value:
    given, name = _operands(call, 2, "carried_inputs"), _name(call)
    with _traced(call) as frame:
        calls.call(frame, call.node, call.argument(0, "cond_fn"), given)
        result = _run(frame, call.node, "while_loop", name, call.argument(1, "body_fn"), given)
        body = Body("while_loop", name, None, frame.site(call.node), None)
        carried = bodies.with_operands(body, given, [])
        before = frame.tuple_of(*carried.positional, rest=carried.more_positional)
        frame.emit(call.node, ControlFlow, name, before, result)
    return _result(call, result)


@models("torch.control_flow", "scan")
def _scan(call: Call) -> Value:
    given = Arguments([call.argument(1, "init"), call.argument(2, "xs")])
    with _traced(call) as frame:
        result = _run(frame, call.node, "scan", "scan", call.argument(0, "combine_fn"), given)
    return _result(call, result)


@models("torch.control_flow", "map")
def _map(call: Call) -> Value:
    given = [call.argument(1, "xs"), *call.arguments.positional[2:]]
    operands = Arguments(given, {}, call.arguments.more_positional)
    with _traced(call) as frame:
        result = _run(frame, call.node, "map", "map", call.argument(0, "f"), operands)
    return _result(call, result)


def _vectorised(call: Call, function: Value, given: Arguments) -> Value:
    """Walk, in compiled code, a function that runs under `vmap` after a graph break."""
    with banning(call.frame, _ban(call.verb, only=_UNDER_VMAP)):
        call.machine.call(function, given)
    return call.machine.call(function, given)


@models("torch.control_flow", "associative_scan")
def _associative_scan(call: Call) -> Value:
    function, given = call.argument(0, "combine_fn"), Arguments([call.argument(1, "xs")] * 2)
    mode = call.arguments.get(4, "combine_mode")
    if mode is None or constant_of(mode) == "pointwise":
        with _traced(call) as frame:
            return calls.call(frame, call.node, function, given)
    if call.frame.entry is None:
        return call.machine.call(function, given)
    return _vectorised(call, function, given)


@models("torch.compiler", "nested_compile_region")
@models("torch._higher_order_ops.invoke_subgraph", "mark_compile_region")
def _nested_region(call: Call) -> Value:
    function = call.arguments.get(0, "fn")
    if function is None or is_none(function):
        return Decorator(lambda frame, node, given: NestedRegion(given))
    return NestedRegion(function)


def call_region(frame: Frame, node: cst.CSTNode, region: NestedRegion, given: Arguments) -> Value:
    """Call a nested compile region, which means nothing to eager code."""
    if frame.entry is None:
        return calls.call(frame, node, region.function, given)
    name = "nested_compile_region"
    with banning(frame, _ban(name, "in_nested_region")):
        return bodies.unmarked(_run(frame, node, "region", name, region.function, given))


def _indices() -> list[Value]:
    """Return a batch, a head, a query and a key, as flex attention passes them."""
    # They are batched, so that indexing with one reads no value.
    return [Tensor("int")] * 4


@models(_FLEX, "create_block_mask")
def _create_block_mask(call: Call) -> Value:
    function = call.argument(0, "mask_mod")
    for part in _mask_functions(function) if call.frame.entry else ():
        _vectorised(call, part, Arguments(_indices()))
    mask = call.frame.unknown(made_by=call.name)
    call.machine.set(mask, "mask_mod", function)
    attributes.mark_written(call.frame, mask)
    return mask


@models(_FLEX, "and_masks or_masks")
def _combine_masks(call: Call) -> Value:
    # Each is called with the same arguments, so a tuple of them can stand for the combination.
    return call.frame.tuple_of(*call.arguments.positional)


def _mask_functions(mask: Value) -> list[Value]:
    if isinstance(mask, Series) and mask.kind == "tuple":
        return [function for part in mask.items for function in _mask_functions(part)]
    return [mask]


@models(_FLEX, "flex_attention")
def _flex_attention(call: Call) -> Value | None:
    score = Arguments([Tensor("float", is_scalar=True), *_indices()])
    functions = [(call.argument(3, "score_mod"), score)]
    for mask in call.argument(4, "block_mask").options:
        if isinstance(mask, Opaque) and mask.made_by == f"{_FLEX}.create_block_mask":
            held = _mask_functions(call.machine.get(mask, "mask_mod"))
            functions += [(function, Arguments(_indices())) for function in held]
    for function, given in functions:
        if is_none(function) or is_unknown(function):
            continue
        if call.frame.entry is not None:
            _vectorised(call, function, given)
        else:
            with _traced(call) as frame:
                calls.call(frame, call.node, function, given)
    is_plain = call.arguments.keywords.keys().isdisjoint({"return_lse", "return_aux"})
    return new_tensor(call.frame) if is_plain and not call.arguments.more_keywords else None
