"""The `match` statement: which cases can be taken, and what their patterns bind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import libcst as cst

from dynamolint.analysis.domain.events import TruthTest
from dynamolint.analysis.domain.frames import Block, Frame
from dynamolint.analysis.domain.joins import constant_of, is_none, is_unknown, join_all, truth
from dynamolint.analysis.domain.kinds import defining_class, fields_of, library_name
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Constant,
    External,
    Instance,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import (
    assignments,
    attributes,
    conditions,
    containers,
    doubts,
    expressions,
    operators,
    statements,
    type_tests,
)

# The one positional pattern of these is matched against the subject itself.
_MATCHED_WHOLE = frozenset(
    {f"builtins.{name}" for name in ("bool", "bytearray", "bytes", "float", "int", "str")}
    | {f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple")}
)


class _Outcome(NamedTuple):
    """What the subject is if a pattern matches, and if it fails. None means that it cannot."""

    matched: Value | None
    unmatched: Value | None
    bound: tuple[tuple[cst.Name, Value], ...] = ()


def run_match(frame: Frame, node: cst.Match) -> bool:
    """Run a `match` statement."""
    subject = expressions.evaluate(frame, node.subject)
    if type(subject) is Constant and conditions.is_setting_for_compile(frame, node, node.subject):
        subject = UNKNOWN
    return _run_cases(frame, node, node.cases, subject)


def _run_cases(
    frame: Frame, node: cst.Match, cases: Sequence[cst.MatchCase], subject: Value
) -> bool:
    for index, case in enumerate(cases):
        outcome = _try(frame, case.pattern, subject)
        if outcome.matched is None:
            continue
        if outcome.unmatched is None:
            _bind(frame, outcome)
            verdict = case.guard is None or conditions.decide(frame, case.guard)
            if verdict:
                return statements.run_suite(frame, case.body)
            if verdict is False:
                continue
        return _run_both_ways(frame, node, cases[index:], subject, outcome)
    return True


def _run_both_ways(
    frame: Frame, node: cst.Match, cases: Sequence[cst.MatchCase], subject: Value, outcome: _Outcome
) -> bool:
    """Walk the first case, which may or may not be taken, and the others as its alternative."""
    case, *later = cases
    is_up_to_guard = outcome.unmatched is None  # then it is bound, and the guard has been walked
    test = case.guard if case.guard and is_up_to_guard else case.pattern

    def take() -> bool:
        if not is_up_to_guard:
            _narrow(frame, node.subject, outcome.matched)
            _bind(frame, outcome)
            if case.guard and conditions.decide(frame, case.guard) is False:
                return False
        if case.guard:
            frame.scope.variables.update(conditions.narrowed(frame, case.guard, True))
        return statements.run_suite(frame, case.body)

    def pass_over() -> bool:
        if case.guard is None:
            _narrow(frame, node.subject, outcome.unmatched)
        elif is_up_to_guard:
            frame.scope.variables.update(conditions.narrowed(frame, case.guard, False))
        left = subject if case.guard else outcome.unmatched
        return _run_cases(frame, node, later, left or subject)

    arms = [Block(test, arm, doubts.of_test(frame, test, arm)) for arm in (True, False)]
    return statements.run_arms(frame, arms, lambda is_taken: take() if is_taken else pass_over())


def _bind(frame: Frame, outcome: _Outcome) -> None:
    # An or-pattern, or a subject with several options, gives a name more than one value.
    for word, name in {name.value: name for name, _ in outcome.bound}.items():
        given = (value for other, value in outcome.bound if other.value == word)
        assignments.assign(frame, name, join_all(given))


def _narrow(frame: Frame, subject: cst.BaseExpression, value: Value | None) -> None:
    """Tell the variables in the subject what a pattern has shown of them."""
    if type(subject) is cst.Name and value and subject.value in frame.scope.variables:
        frame.scope.variables[subject.value] = value
    elif type(subject) is cst.Tuple and type(value) is Series:
        is_plain = all(type(part) is cst.Element for part in subject.elements)
        for part, item in zip(subject.elements, value.items, strict=False) if is_plain else ():
            _narrow(frame, part.value, item)


def _try(frame: Frame, pattern: cst.CSTNode | None, subject: Value) -> _Outcome:
    match pattern:
        case cst.MatchAs():
            inner = _try(frame, pattern.pattern, subject)
            if pattern.name is None or inner.matched is None:
                return inner
            return inner._replace(bound=(*inner.bound, (pattern.name, inner.matched)))
        case cst.MatchOr():
            return _try_alternatives(frame, pattern, subject)
        case cst.MatchValue() | cst.MatchSingleton():
            return _try_value(frame, pattern, subject)
        case cst.MatchList() | cst.MatchTuple():
            return _merged(_try_sequence(frame, pattern, option) for option in subject.options)
        case cst.MatchMapping():
            keys = [expressions.evaluate(frame, entry.key) for entry in pattern.elements]
            return _merged(_try_mapping(frame, pattern, keys, one) for one in subject.options)
        case cst.MatchClass():
            wanted = expressions.evaluate(frame, pattern.cls)
            return _merged(_try_class(frame, pattern, wanted, one) for one in subject.options)
    return _Outcome(subject, None)


def _merged(outcomes: Iterable[_Outcome]) -> _Outcome:
    matched, unmatched, bound = zip(*outcomes, strict=True)
    return _Outcome(
        join_all(matched) if any(matched) else None,
        join_all(unmatched) if any(unmatched) else None,
        tuple(pair for pairs in bound for pair in pairs),
    )


def _try_alternatives(frame: Frame, pattern: cst.MatchOr, subject: Value) -> _Outcome:
    outcomes = []
    for alternative in pattern.patterns:
        outcomes.append(_try(frame, alternative.pattern, subject))
        if outcomes[-1].unmatched is None:
            break
        subject = outcomes[-1].unmatched
    return _merged(outcomes)._replace(unmatched=outcomes[-1].unmatched)


def _try_value(
    frame: Frame, pattern: cst.MatchValue | cst.MatchSingleton, subject: Value
) -> _Outcome:
    """`None`, `True` and `False` are compared by identity, and any other value by `==`."""
    wanted = expressions.evaluate(frame, pattern.value)
    sign = "Equal" if type(pattern) is cst.MatchValue else "Is"
    answers = [operators.compare(frame, pattern, sign, one, wanted) for one in subject.options]
    frame.emit(pattern, TruthTest, join_all(answers))
    return _merged(
        _Outcome(
            None if verdict is False else NONE if is_none(wanted) else option,
            None if verdict else option,
        )
        for option, verdict in zip(subject.options, map(truth, answers), strict=True)
    )


def _try_parts(
    frame: Frame,
    option: Value,
    parts: Iterable[tuple[cst.CSTNode, Value]],
    *,
    is_sure: bool,
    rebuild: Callable[[list[Value]], Value] | None = None,
) -> _Outcome:
    """Match the parts of a subject in order. `is_sure` says that it has the right form."""
    outcomes = []
    for pattern, value in parts:
        outcomes.append(_try(frame, pattern, value))
        if outcomes[-1].matched is None:
            return _Outcome(None, option)
    return _Outcome(
        rebuild([one.matched or UNKNOWN for one in outcomes]) if rebuild else option,
        None if is_sure and not any(one.unmatched for one in outcomes) else option,
        tuple(pair for one in outcomes for pair in one.bound),
    )


def _may_be_any_container(option: Value) -> bool:
    if isinstance(option, Instance):
        is_known = option.contents is not None or bool(option.known_base)
        return bool(option.cls.external_bases) and not is_known
    return is_unknown(option) or option.is_guess or isinstance(option, External)


def _contents(option: Value) -> Value:
    """The containers that models describe count as neither a sequence nor a mapping."""
    return option if option.known_base else containers.contents_of(option)


def _item(frame: Frame, pattern: cst.CSTNode, option: Value, key: Value) -> Value:
    return UNKNOWN if option.is_guess else containers.load(frame, pattern, option, key)


def _try_sequence(frame: Frame, pattern: cst.MatchList | cst.MatchTuple, option: Value) -> _Outcome:
    series = _contents(option)
    if not isinstance(series, Series) or series.kind not in ("list", "tuple"):
        if not _may_be_any_container(option):
            return _Outcome(None, option)
        series = frame.list_of(rest=_item(frame, pattern, option, UNKNOWN))
    elif series.kind == "list" and (series.is_emptied or not series.items):
        series = frame.list_of(rest=containers.element(series))  # its length may have changed
    written = pattern.patterns
    star = next((i for i, part in enumerate(written) if type(part) is cst.MatchStar), None)
    needed, known = len(written) - (star is not None), len(series.items)
    if (known > needed and star is None) or (known < needed and series.rest is None):
        return _Outcome(None, option)
    parts: list[tuple[cst.CSTNode, Value]] = []
    for index, part in enumerate(written):
        if isinstance(part, cst.MatchStar):
            parts.append((cst.MatchAs(name=part.name), _middle(frame, series, index, needed)))
        else:
            position = index if star is None or index < star else index - len(written)
            parts.append((part.value, containers.item_at(series, position)))
    is_sure = series.rest is None or (star is not None and known >= needed)
    is_whole = series is option and series.kind == "tuple" and star is None and not series.rest
    rebuild = (lambda items: frame.tuple_of(*items)) if is_whole else None
    return _try_parts(frame, option, parts, is_sure=is_sure, rebuild=rebuild)


def _middle(frame: Frame, series: Series, start: int, others: int) -> Series:
    """Return the list that a starred pattern takes, beside this many others."""
    if series.rest is not None:
        return frame.list_of(rest=join_all([*series.items[start:], series.rest]))
    return frame.list_of(*series.items[start : start + len(series.items) - others])


def _try_mapping(
    frame: Frame, pattern: cst.MatchMapping, keys: list[Value], option: Value
) -> _Outcome:
    table = _contents(option)
    if not isinstance(table, Table) and not _may_be_any_container(option):
        return _Outcome(None, option)
    names = [constant_of(key, UNKNOWN) for key in keys]
    others, is_sure = Table(frame.run.timeline.tick(), {}, UNKNOWN), False
    if isinstance(table, Table):
        # Code that was not walked may have filled a dict that was left empty.
        is_exact = table.is_exact and UNKNOWN not in names and (table.is_keywords or table.entries)
        if is_exact and not all(name in table.entries for name in names):
            return _Outcome(None, option)
        others.entries = {key: one for key, one in table.entries.items() if key not in names}
        others.rest, others.is_exact = table.rest, bool(is_exact)
        is_sure = bool(is_exact) or not keys
    parts: list[tuple[cst.CSTNode, Value]] = [
        (entry.pattern, _item(frame, pattern, option, key))
        for entry, key in zip(pattern.elements, keys, strict=True)
    ]
    parts.append((cst.MatchAs(name=pattern.rest), others))
    return _try_parts(frame, option, parts, is_sure=is_sure)


def _try_class(frame: Frame, pattern: cst.MatchClass, wanted: Value, option: Value) -> _Outcome:
    verdict = type_tests.is_instance(frame, option, wanted)
    if verdict is False:
        return _Outcome(None, option)
    instance = option
    if verdict is None and (is_unknown(option) or option.is_guess):
        typical = type_tests.typical_instance(frame, wanted) or UNKNOWN
        instance = option if typical is UNKNOWN and is_unknown(option) else typical
    positional = [part.value for part in pattern.patterns]
    parts: list[tuple[cst.CSTNode, Value]] = []
    if library_name(wanted) in _MATCHED_WHOLE:
        parts, positional = [(part, instance) for part in positional], []
    names = _positional_names(instance)
    named = [(part, names[i] if i < len(names) else None) for i, part in enumerate(positional)]
    named += [(keyword.pattern, keyword.key.value) for keyword in pattern.kwds]
    found = [attributes.load(frame, pattern, instance, n) if n else UNKNOWN for _, n in named]
    parts += zip([part for part, _ in named], found, strict=True)
    is_sure = bool(verdict) and not any(map(is_unknown, found))  # an attribute may be missing
    return _try_parts(frame, option, parts, is_sure=is_sure, rebuild=lambda _: instance)


def _positional_names(instance: Value) -> list[Any]:
    """Return its `__match_args__`, with None for a name that is not known."""
    if not isinstance(instance, Instance):
        return []
    if owner := defining_class(instance.cls, "__match_args__"):
        declared = force(owner.attributes["__match_args__"])
        names = map(constant_of, declared.items if isinstance(declared, Series) else ())
        return [name if isinstance(name, str) else None for name in names]
    return [
        name
        for name, cls in fields_of(instance.cls).items()
        if (field := cls.fields.get(name)) is None
        or (field.is_parameter and not field.is_keyword_only)
    ]
