"""The methods of lists, sets, dicts and strings."""

from __future__ import annotations

from dynamolint.analysis.domain.events import TruthTest
from dynamolint.analysis.domain.joins import (
    constant_of,
    is_unknown,
    join,
    join_all,
    text_from,
    truth,
    usual_of,
    usually,
)
from dynamolint.analysis.domain.kinds import is_mapping
from dynamolint.analysis.domain.values import (
    BOOL,
    INT,
    NONE,
    RECENT_VERSION,
    SHAPE,
    SHAPE_INT,
    STR,
    UNKNOWN,
    Constant,
    Module,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import containers, exactness, registries
from dynamolint.analysis.models.python import texts
from dynamolint.analysis.models.registry import Call, models

_FOLDED_TEXT = frozenset({"lower", "upper", "strip", "startswith", "endswith"})


@models("list", "*")
@models("dict", "*")
def _of_container(call: Call) -> Value | None:
    held = containers.contents_of(call.receiver or UNKNOWN)
    return apply(call, held) if isinstance(held, Series | Table) else None


def apply(call: Call, held: Series | Table) -> Value:
    """Run the method of a call on the list or dict that its receiver is."""
    if call.verb == "__getitem__":
        return containers.stored_item(call.frame, call.node, held, call.argument(0))
    if call.verb == "__setitem__":
        containers.store_item(call.frame, held, call.argument(0), call.argument(1), is_only=True)
        return NONE
    if call.verb == "__iter__":
        return call.machine.iterate(held)
    return _of_series(call, held) if isinstance(held, Series) else _of_table(call, held)


def _of_series(call: Call, series: Series) -> Value:
    frame, verb = call.frame, call.verb
    if series is SHAPE:
        return SHAPE_INT
    if verb in ("append", "add", "insert", "appendleft"):
        is_certain = frame.run.change(series) and verb == "append"
        containers.extend(series, call.arguments.positional[-1:], None, is_certain=is_certain)
    elif verb in ("extend", "update", "__init__") and call.arguments.positional:
        more = call.machine.iterate(call.argument(0))
        containers.extend(series, list(more.items), more.rest, is_certain=frame.run.change(series))
    elif verb in ("pop", "popleft", "remove", "clear", "sort", "reverse", "discard"):
        if verb == "sort" and "key" not in call.arguments.keywords:
            frame.emit(call.node, TruthTest, containers.element(series))
        frame.run.change(series)
        series.is_emptied |= verb not in ("sort", "reverse")
        series.items, series.rest = [], containers.element(series)
        return series.rest
    elif verb == "index" and exactness.length(frame, series) is not None:
        wanted, held = constant_of(call.argument(0), UNKNOWN), list(map(constant_of, series.items))
        is_known = all(type(one) is Constant for one in series.items) and wanted in held
        return Constant(held.index(wanted)) if is_known and len(call.operands) == 2 else INT
    elif verb == "copy":
        return Series(frame.run.timeline.tick(), series.kind, list(series.items), series.rest)
    return {"index": INT, "count": INT}.get(verb, UNKNOWN)


def _of_table(call: Call, table: Table) -> Value:
    frame, verb = call.frame, call.verb
    if verb in ("get", "pop", "setdefault"):
        return _look_up(call, table)
    if verb in ("keys", "values", "items"):
        registries.fill(frame.run, table)
        rows = [(containers.from_key(key), value) for key, value in table.entries.items()]
        shown = [_view(call, key, value) for key, value in rows]
        rest = (
            None
            if table.is_exact or exactness.length(frame, table) == 0
            else _view(call, UNKNOWN, table.rest or containers.any_value(table))
        )
        return frame.list_of(*shown, rest=rest)
    if verb in ("update", "__init__"):
        is_certain = frame.run.change(table)
        named = Table(0, dict(call.arguments.keywords.items()), is_exact=True)
        for source in (*call.arguments.positional[:1], named):
            containers.update(frame, table, source, is_certain=is_certain)
        if call.arguments.more_keywords or call.arguments.more_positional:
            containers.put(table, UNKNOWN, UNKNOWN, is_certain=False)
        return NONE
    if verb in ("__delitem__", "clear", "popitem"):
        containers.remove(frame, table, call.argument(0))
    if verb == "copy":
        return Table(frame.run.timeline.tick(), dict(table.entries), table.rest, table.is_exact)
    return UNKNOWN


def _view(call: Call, key: Value, value: Value) -> Value:
    return {"keys": key, "values": value}.get(call.verb) or call.frame.tuple_of(key, value)


def _look_up(call: Call, table: Table) -> Value:
    key, default = call.argument(0), call.arguments.get(1, "default") or NONE
    if call.verb == "get":
        registries.fill(call.frame.run, table, containers.key_of(key))
    is_closed = exactness.has_no_other_keys(call.frame, table)
    is_closed |= table.is_keywords and exactness.is_given_a_batch(call.frame)
    if type(table.owner) is Module and (isinstance(key, Constant) or call.verb == "get"):
        return containers.stored_item(call.frame, call.node, table, key)
    if call.verb == "get" and exactness.lacks_key(call.frame, table, constant_of(key)):
        return default
    if isinstance(key, Constant) and key.value in table.entries:
        found = table.entries[key.value]
        found = found if table.is_exact or table.is_keywords else join(found, default)
        if call.verb == "pop" and table.is_keywords and call.frame.run.change(table):
            del table.entries[key.value]
        elif call.verb == "pop" and not table.is_keywords:
            containers.remove(call.frame, table, key)
    elif isinstance(key, Constant):
        found = default if is_closed else join(table.rest or UNKNOWN, default)
    else:
        found = table.entries.get(containers.key_of(key)) or join(
            containers.any_value(table), default
        )
    if call.verb == "setdefault" and not isinstance(key, Constant):
        call.frame.run.change(table)
        table.rest, table.is_exact = join_all([table.rest, found]), False
    elif call.verb == "setdefault":
        containers.store_item(call.frame, table, key, found, is_only=True)
    return found


@models("str", "*")
def _of_text(call: Call) -> Value:
    text, given = constant_of(call.receiver), [constant_of(one) for one in call.arguments.values()]
    is_known = all(isinstance(one, str) for one in (text, *given))
    if known := texts.folded(call):
        return known
    if call.verb.startswith("is") or call.verb.endswith("with"):
        return BOOL
    usual = constant_of(call.receiver and usual_of(call.receiver))
    if call.verb in _FOLDED_TEXT and isinstance(usual, str) and not given:
        return usually(text_from(call.operands), Constant(getattr(usual, call.verb)()))
    if call.verb in ("split", "rsplit", "partition", "rpartition", "splitlines"):
        return call.frame.list_of(rest=STR)
    if call.verb == "join" and text == "." and (paths := _dotted(call.argument(0))):
        return paths
    if call.verb == "format" and is_known and not call.arguments.keywords:
        pieces = str(text).split("{}")
        if len(pieces) == len(given) + 1 and not {"{", "}"} & set("".join(pieces)):
            return Constant(str(text).format(*given))
    if call.verb in ("count", "find", "index", "rfind"):
        return INT
    return text_from(call.operands)


def _dotted(parts: Value) -> Value | None:
    """Return the path of a module that was split and is put together again."""
    paths = []
    for one in parts.options:
        names = [*map(constant_of, one.items)] if type(one) is Series and not one.rest else []
        if not names or not all(isinstance(name, str) for name in names):
            return None
        paths.append(Constant(".".join(map(str, names))))
    return join_all(paths)


@models("number", "*")
def _of_number(call: Call) -> Value:
    if call.receiver is RECENT_VERSION:
        return BOOL if call.verb.endswith("with") else RECENT_VERSION
    return UNKNOWN


@models("?", "get pop")
@models("object", "get pop")
def _of_unknown_table(call: Call) -> Value:
    default = call.argument(1)
    if call.receiver is not None and is_mapping(call.receiver):
        key, default = call.argument(0), call.arguments.get(1, "default") or NONE
        is_there = truth(containers.contains(call.frame, call.node, call.receiver, key))
        if is_there is not None:
            return call.machine.item(call.receiver, key) if is_there else default
    return UNKNOWN if is_unknown(default) else join_all([call.frame.unknown(), default])
