"""Python's built-in functions."""

from __future__ import annotations

import builtins
from contextlib import suppress
from dataclasses import replace

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import TruthTest
from dynamolint.analysis.domain.joins import (
    agreed,
    constant_of,
    is_none,
    is_unknown,
    join,
    join_all,
    options_of,
    text_from,
    truth,
    usual_of,
    usually,
    widened,
)
from dynamolint.analysis.domain.kinds import defining_class, is_callable
from dynamolint.analysis.domain.sizes import sizes_of
from dynamolint.analysis.domain.tensors import Array, Dtype, MemberName, StateDict, Tensor
from dynamolint.analysis.domain.values import (
    BOOL,
    COMPILING,
    COUNTER,
    INT,
    NONE,
    NOT_COMPILING,
    RECENT_VERSION,
    STR,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    EnumMember,
    External,
    Instance,
    Module,
    Scalar,
    Series,
    Slice,
    Super,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.interpreter import (
    attributes,
    classes,
    containers,
    exactness,
    operators,
    special_methods,
    type_tests,
)
from dynamolint.analysis.models.python import container_methods, lookups
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import presence, size_uses, tensors

_NUMBER_KINDS: dict[str, Dtype] = {"int": "int", "float": "float", "bool": "bool", "round": "int"}


def _verdict(known: bool | None) -> Value:
    return BOOL if known is None else Constant(known)


def _own_answer(call: Call) -> Value | None:
    """Return what the argument's method of the same name gives, such as `__len__` for `len`."""
    return special_methods.call(call.frame, call.node, call.argument(0), f"__{call.verb}__")


def _series(call: Call, position: int = 0) -> Series:
    return call.machine.iterate(call.argument(position))


@models("builtins", "isinstance")
def _isinstance(call: Call) -> Value:
    return _verdict(type_tests.is_instance(call.frame, call.argument(0), call.argument(1)))


@models("builtins", "callable")
def _callable(call: Call) -> Value:
    def verdict(value: Value) -> bool | None:
        return False if isinstance(value, Constant | Scalar) else is_callable(value) or None

    return _verdict(agreed(map(verdict, call.argument(0).options)))


@models("builtins", "issubclass")
def _issubclass(call: Call) -> Value:
    cls, wanted = call.argument(0), type_tests.classes_in(call.argument(1))
    are_read = all(type(one) is Class and one.definition for one in wanted)
    if type(cls) is Class and are_read and exactness.is_trusted(call.frame):
        return Constant(any(one in cls.ancestors for one in wanted))
    return BOOL


@models("builtins", "print id hash format repr input ord chr dir delattr")
def _uninformative(call: Call) -> Value:
    known = {"print": NONE, "format": STR, "repr": STR, "id": INT, "ord": INT}
    return known.get(call.verb, UNKNOWN)


@models("builtins", "type")
def _type(call: Call) -> Value:
    return join_all(
        call.machine.get(one, "__class__")
        if isinstance(one, Instance | Compiled)
        else _builtin_class(one)
        for one in call.argument(0).options
    )


def _builtin_class(value: Value) -> Value:
    held = constant_of(value)
    if isinstance(held, EnumMember):
        return held.cls
    return (
        External(f"builtins.{type(held).__name__}")
        if isinstance(held, int | float | str)
        else UNKNOWN
    )


@models("builtins", "super")
def _super(call: Call) -> Value:
    frame = call.frame
    if isinstance(cls := call.argument(0), Class):
        return Super(cls, call.argument(1))
    if frame.function is None or frame.function.owner is None or frame.facts is None:
        return UNKNOWN
    first = [parameter.name.value for parameter in frame.facts.positional[:1]]
    return Super(frame.function.owner, frame.scope.variables.get("".join(first), UNKNOWN))


@models("builtins", "getattr")
def _getattr(call: Call) -> Value:
    owner, default = call.argument(0), call.arguments.get(2)
    names = [constant_of(name) for name in call.argument(1).options]
    if not all(isinstance(name, str) for name in names):
        return join_all([lookups.any_attribute(call, owner), default])
    if names == ["_orig_mod"] and default is not None:
        return join_all(one.target if isinstance(one, Compiled) else one for one in owner.options)
    if default and all(
        exactness.lacks(call.frame, one, str(name)) for one in owner.options for name in names
    ):
        return default
    if len(names) > 1 and len(owner.options) == len(options_of(owner, Module)) > 1:
        # Both come from splitting several class paths, so most pairs do not belong together.
        pairs = (call.machine.get(one, str(name)) for one in owner.options for name in names)
        return join_all(one for one in pairs if one is not UNKNOWN)
    found = join_all(attributes.load(call.frame, call.node, owner, str(name)) for name in names)
    return join_all(
        one if default is None or not is_unknown(one) else join(one, default)
        for one in found.options
    )


@models("builtins", "hasattr")
def _hasattr(call: Call) -> Value:
    name = constant_of(call.argument(1))
    if isinstance(name, str) and (answer := presence.has_name(call.argument(0), name)):
        return answer

    def verdict(owner: Value) -> bool | None:
        if name == "_orig_mod" and isinstance(owner, Instance | Compiled):
            return isinstance(owner, Compiled)
        if exactness.lacks(call.frame, owner, str(name)):
            return False
        if isinstance(owner, Instance):
            classes.ensure_constructed(owner)
            held = owner.attributes.get(str(name))
            call.frame.run.footprint.read(owner, str(name), held)
            is_there = (held and not is_unknown(held)) or defining_class(owner.cls, str(name))
            return True if is_there else None
        if isinstance(owner, Class) and defining_class(owner, str(name)):
            return True
        if answer := presence.has_name(owner, str(name)):
            return truth(answer)
        if type(owner) is Tensor and exactness.is_trusted(call.frame):
            return call.machine.get(owner, str(name)) is not UNKNOWN or None
        return False if is_none(owner) else None

    return (
        _verdict(agreed(map(verdict, call.argument(0).options))) if isinstance(name, str) else BOOL
    )


@models("builtins", "len")
def _len(call: Call) -> Value:
    given = call.argument(0)
    if own := _own_answer(call):
        return own if type(own) is Scalar or exactness.is_trusted(call.frame) else INT
    if (length := exactness.length(call.frame, containers.contents_of(given))) is not None:
        return Constant(length)
    return (
        Scalar("int", "length")
        if options_of(given, Table)
        else size_uses.read(call.frame, sizes_of(given).at(0))
        if options_of(given, Tensor)
        else INT
    )


@models("builtins", "int float bool round")
def _number(call: Call) -> Value:
    kind = _NUMBER_KINDS[call.verb]
    assert kind is not None
    is_folded = exactness.is_trusted(call.frame) and len(call.arguments.values()) == 1

    def convert(value: Value) -> Value:
        if isinstance(value, Tensor | Array):
            number = size_uses.taken(call, value, tensors.number_from(call.frame, kind))
            return value if call.verb == "round" else number
        if value is RECENT_VERSION or value is COMPILING or value is NOT_COMPILING:
            return value
        if kind == "bool" and truth(value) is not None:
            return Constant(truth(value))
        if is_folded and type(value) is Constant:
            with suppress(TypeError, ValueError, OverflowError):
                return Constant(getattr(builtins, call.verb)(value.value))
        if isinstance(value, Scalar) and value.origin != "comparison":
            return replace(value, kind=kind)
        return Scalar(kind)

    given = _own_answer(call) or call.argument(0)
    result, usual = join_all(map(convert, given.options)), constant_of(usual_of(given), UNKNOWN)
    if call.verb == "int" and isinstance(usual, str):
        return usually(result, Constant(int(usual)) if usual.isdecimal() else None)
    is_flag = call.verb == "bool" and usual is not UNKNOWN
    return usually(result, Constant(bool(usual))) if is_flag else result


@models("builtins", "str")
def _text(call: Call) -> Value:
    given = _own_answer(call) or call.argument(0)
    if given is RECENT_VERSION or isinstance(constant_of(given), str):
        return given
    if type(constant_of(given)) is int and exactness.is_trusted(call.frame):
        return Constant(str(constant_of(given)))
    if type(given) is Class and given.module is not None and exactness.is_trusted(call.frame):
        module = call.frame.run.sources.imports.module_names(given.module.path)[0]
        return Constant(f"<class '{module}.{given.name}'>")
    return text_from([given])


@models("builtins", "abs")
def _abs(call: Call) -> Value:
    return _own_answer(call) or join_all(map(widened, call.argument(0).options))


@models("builtins", "min max sum pow")
def _aggregate(call: Call) -> Value:
    given = call.arguments.positional
    if known := _folded_aggregate(call):
        return known
    if len(given) == 1 or call.verb == "sum":
        given = [containers.element(_series(call)), *given[1:]]
    if "key" in call.arguments.keywords:
        _compare_keys(call, join_all(given))
        return join_all(given)
    result = widened(given[0]) if given else UNKNOWN
    for operand in given[1:] or [Constant(0)]:
        result = operators.arithmetic(
            call.frame, call.node, "Add", result, join_all(map(widened, operand.options))
        )
    return result


def _folded_aggregate(call: Call) -> Value | None:
    given = call.arguments.positional
    if not exactness.is_trusted(call.frame) or call.arguments.keywords or call.verb == "pow":
        return None
    if len(given) == 1:
        given = given[0].items if type(given[0]) is Series and given[0].rest is None else []
    numbers = [one for one in map(constant_of, given) if isinstance(one, int | float)]
    if not numbers or len(numbers) < len(given) or call.arguments.more_positional:
        return None
    return Constant(getattr(builtins, call.verb)(numbers))


def _compare_keys(call: Call, item: Value) -> None:
    key = call.arguments.keywords.get("key")
    compared = call.machine.call(key, Arguments([item])) if key else item
    call.frame.emit(call.node, TruthTest, compared)


@models("builtins", "any all")
def _any(call: Call) -> Value:
    series = _series(call)
    call.frame.emit(call.node, TruthTest, containers.element(series))
    verdicts = [truth(item) for item in series.items]
    decisive = call.verb == "any"
    if decisive in verdicts:
        return Constant(decisive)
    return (
        Constant(not decisive)
        if series.rest is None
        and (verdicts or exactness.is_trusted(call.frame))
        and None not in verdicts
        else BOOL
    )


@models("builtins", "sorted")
def _sorted(call: Call) -> Value:
    item = containers.element(_series(call))
    _compare_keys(call, item)
    return call.frame.list_of(rest=item)


@models("builtins", "list tuple set frozenset iter reversed")
@models("collections", "deque")
def _collect(call: Call) -> Value:
    if call.argument(0) is RECENT_VERSION:
        return RECENT_VERSION
    series = _series(call) if call.arguments.positional else call.frame.list_of()
    copy = replace(series, born=call.frame.run.timeline.tick(), items=list(series.items))
    copy.is_generator &= call.verb == "iter"
    if call.verb == "reversed":
        is_exact = series.rest is None
        copy.items, copy.rest = (
            (copy.items[::-1], None) if is_exact else ([], containers.element(copy))
        )
    elif call.verb != "iter":
        copy.kind = "tuple" if call.verb == "tuple" else "set" if "set" in call.verb else "list"
    if copy.kind == "set" and all(type(one) is Constant for one in copy.items):
        copy.items = list({one.key(): one for one in copy.items}.values())
    return copy


@models("builtins", "dict")
@models("collections", "OrderedDict defaultdict")
def _dict(call: Call) -> Value:
    pairs = call.argument(0)
    pair = pairs.rest if isinstance(pairs, Series) else None
    if isinstance(pair, Series) and isinstance(name := containers.item_at(pair, 0), MemberName):
        return StateDict(name.owner, call.frame.site(call.node))
    table = Table(call.frame.run.timeline.tick(), {}, is_exact=True)
    if call.verb == "defaultdict":
        table.rest = call.machine.call(call.argument(0), Arguments())
        table.is_exact = False
    else:
        container_methods.apply(replace(call, name="dict.update"), table)
    return table


@models("builtins", "next")
def _next(call: Call) -> Value:
    written = (
        call.node.args[0].value if isinstance(call.node, cst.Call) and call.node.args else None
    )
    series = call.argument(0)
    if (
        type(written) is cst.GeneratorExp
        and type(series) is Series
        and exactness.is_trusted(call.frame)
    ):
        return series.items[0] if series.items else join_all([series.rest, call.arguments.get(1)])
    return join_all([_own_answer(call) or containers.element(_series(call)), call.arguments.get(1)])


@models("builtins", "range")
@models("tqdm", "trange")
def _range(call: Call) -> Value:
    size_uses.use_bounds(call)
    bounds = [constant_of(bound) for bound in call.arguments.positional]
    counter = Series(call.frame.run.timeline.tick(), "iterator", [], COUNTER)
    numbers = [bound for bound in bounds if isinstance(bound, int)]
    if numbers == bounds and 0 < len(numbers) <= 3 and numbers[2:] != [0]:
        counted = range(*numbers)
        counter.length = len(counted)
        if len(counted) <= (policy.UNROLLED if exactness.is_trusted(call.frame) else 2):
            counter.items, counter.rest = [Constant(number) for number in counted], None
    return counter


@models("builtins", "enumerate")
def _enumerate(call: Call) -> Value:
    frame, series = call.frame, _series(call)
    start = constant_of(call.arguments.get(1, "start") or Constant(0))
    if series.rest is None and isinstance(start, int):
        pairs = enumerate(series.items, start)
        return frame.list_of(*(frame.tuple_of(Constant(i), v) for i, v in pairs))
    pair = frame.tuple_of(COUNTER, containers.element(series))
    return Series(frame.run.timeline.tick(), "iterator", [], pair, length=series.length)


@models("builtins", "zip")
def _zip(call: Call) -> Value:
    frame = call.frame
    columns = [_series(call, position) for position in range(len(call.arguments.positional))]
    if call.arguments.more_positional is not None:
        rows = call.machine.iterate(call.arguments.more_positional)
        if rows.rest is None and not columns:
            return frame.list_of(*(frame.tuple_of(rest=item) for item in rows.items))
        return frame.list_of(rest=frame.tuple_of(rest=containers.element(rows)))
    lengths = [len(column.items) for column in columns if column.rest is None]
    if lengths:
        rows_of = ([containers.item_at(c, row) for c in columns] for row in range(min(lengths)))
        return frame.list_of(*(frame.tuple_of(*row) for row in rows_of))
    return frame.list_of(rest=frame.tuple_of(*map(containers.element, columns)))


@models("builtins", "map")
def _map(call: Call) -> Value:
    frame, function = call.frame, call.argument(0)
    if call.argument(1) is RECENT_VERSION:
        return RECENT_VERSION
    columns = [_series(call, position) for position in range(1, len(call.arguments.positional))]
    if len(columns) == 1 and columns[0].rest is None:
        given = (Arguments([item]) for item in columns[0].items)
        return frame.list_of(*(call.machine.call(function, each) for each in given))
    typical = Arguments(list(map(containers.element, columns)))
    return frame.list_of(rest=call.machine.call(function, typical))


@models("builtins", "filter")
def _filter(call: Call) -> Value:
    item, test = containers.element(_series(call, 1)), call.argument(0)
    kept = []
    for one in item.options if any(one.known_base for one in item.options) else [item]:
        verdict = one if is_none(test) else call.machine.call(test, Arguments([one]))
        call.frame.emit(call.node, TruthTest, verdict)
        kept += [] if truth(verdict) is False else [one]
    return call.frame.list_of(rest=join_all(kept or [item]))


@models("builtins", "object")
def _sentinel(call: Call) -> Value | None:
    is_trusted = exactness.is_trusted(call.frame)
    cls = classes.library_class(call.frame.run, call.name)
    return Instance(call.frame.run.timeline.tick(), cls) if is_trusted else None


@models("builtins", "slice")
def _slice(call: Call) -> Value:
    bounds = [NONE] * (len(call.arguments.positional) == 1) + call.arguments.positional
    return Slice(0, "tuple", [*bounds, NONE, NONE, NONE][:3])
