"""The standard library, and small helpers that everybody uses."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of, join_all, options_of, wider_number
from dynamolint.analysis.domain.tensors import Tensor
from dynamolint.analysis.domain.values import (
    BOOL,
    COUNTER,
    DRAWN_AT,
    FLOAT,
    INT,
    UNKNOWN,
    Arguments,
    Bound,
    Constant,
    Decorator,
    Function,
    Partial,
    Scalar,
    Series,
    Value,
)
from dynamolint.analysis.interpreter import containers, exactness
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import tensors


@models("functools", "partial partialmethod")
def _partial(call: Call) -> Value:
    return Partial(call.argument(0), call.arguments.with_positional(call.arguments.positional[1:]))


@models("functools", "wraps")
def _wraps(call: Call) -> Value:
    def mark(frame: Frame, node: cst.CSTNode, function: Value) -> Value:
        if isinstance(function, Function) and exactness.is_trusted(frame):
            function.attributes["__wrapped__"] = call.argument(0, "wrapped")
        return function

    return Decorator(mark)


@models("functools", "update_wrapper")
@models("contextlib", "contextmanager")
@models("abc", "abstractmethod")
@models("tqdm", "tqdm")
@models("tqdm.auto", "tqdm")
@models("rich.progress", "track")
def _first_argument(call: Call) -> Value:
    return call.argument(0, "iterable")


@models("typing", "cast")
def _cast(call: Call) -> Value:
    return call.argument(1)


@models("functools", "lru_cache cache")
def _cache(call: Call) -> Value:
    def mark(function: Value) -> Value:
        return replace(function, is_cached=True) if isinstance(function, Function) else function

    given = call.argument(0)
    return mark(given) if isinstance(given, Function) else Decorator(lambda _f, _n, one: mark(one))


@models("functools", "reduce")
def _reduce(call: Call) -> Value:
    item = containers.element(call.machine.iterate(call.argument(1)))
    given = Arguments([call.arguments.get(2) or item, item])
    return call.machine.call(call.argument(0), given)


@models("types", "MethodType")
def _method(call: Call) -> Value:
    return Bound(call.argument(0), call.argument(1))


@models("itertools", "chain cycle islice")
def _chain(call: Call) -> Value:
    parts = call.arguments.positional[: None if call.verb == "chain" else 1]
    listed = (call.machine.iterate(part) for part in parts)
    return call.frame.list_of(rest=join_all(map(containers.element, listed)))


@models("itertools", "repeat")
def _repeat(call: Call) -> Value:
    item, times = call.argument(0, "object"), constant_of(call.argument(1, "times"))
    if isinstance(times, int) and times <= policy.UNROLLED:
        return call.frame.list_of(*[item] * times)
    return call.frame.list_of(rest=item)


@models("itertools", "count")
def _count(call: Call) -> Value:
    return Series(call.frame.run.timeline.tick(), "iterator", [], COUNTER)


@models("torch.utils._pytree", "tree_map")
def _tree_map(call: Call) -> Value:
    call.machine.call(call.argument(0), Arguments([UNKNOWN]))
    return UNKNOWN


def _folded_math(call: Call) -> Value | None:
    numbers = [constant_of(one) for one in call.arguments.values()]
    is_cheap = call.verb in ("ceil", "floor", "sqrt", "log", "log2", "gcd")
    if is_cheap and exactness.is_trusted(call.frame):
        with suppress(TypeError, ValueError, ArithmeticError):
            return Constant(getattr(math, call.verb)(*numbers))
    return None


@models("math", "*")
def _math(call: Call) -> Value:
    if known := _folded_math(call):
        return known
    if call.verb.startswith("is"):
        return BOOL
    if any(options_of(value, Tensor) for value in call.arguments.values()):
        return tensors.number_from(call.frame, "float")
    result = Scalar("int" if call.verb in ("floor", "ceil", "prod", "isqrt", "gcd") else "float")
    for value in call.arguments.values():
        for number in options_of(value, Scalar):
            if number.kind in ("int", "float"):
                result = replace(wider_number(result, number), kind=result.kind)
    return result


@models("random", "*")
def _random(call: Call) -> Value | None:
    if call.verb in ("choice", "choices", "sample"):
        item = containers.element(call.machine.iterate(call.argument(0)))
        return item if call.verb == "choice" else call.frame.list_of(rest=item)
    if call.verb[:1].isupper():
        return None
    number = INT if call.verb in ("randint", "randrange") else FLOAT
    if call.frame.entry is not None:
        return DRAWN_AT.on(replace(number, origin="random"), call.frame.site(call.node))
    return replace(number, varies=call.frame.run.innermost_loop())


@models("torch", "save")
@models("pickle", "dump dumps")
def _save(call: Call) -> Value:
    call.frame.run.compiling.saved.append(call.argument(0, "obj"))
    call.frame.run.revise("saved")
    return UNKNOWN


@models("torch", "load")
def _load(call: Call) -> Value | None:
    """A program that saved one thing is taken to load that thing."""
    call.frame.run.consult("saved")
    saved = call.frame.run.compiling.saved
    return saved[0] if len(saved) == 1 else None
