"""Lists, tuples and dicts: building, indexing and iterating."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.events import ItemLoad, ItemStore, Iteration, TruthTest
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import (
    agreed,
    constant_of,
    is_none,
    join,
    join_all,
    options_of,
    truth,
)
from dynamolint.analysis.domain.kinds import defines, is_mapping
from dynamolint.analysis.domain.values import (
    BOOL,
    INT,
    NONE,
    RECENT_VERSION,
    SHAPE,
    STR,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Data,
    Either,
    External,
    Function,
    Instance,
    Method,
    Modelled,
    Module,
    Opaque,
    Scalar,
    Series,
    Slice,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    exactness,
    expressions,
    modules,
    overrides,
    parts,
    registries,
    special_methods,
)


def element(series: Series) -> Value:
    """Return what any one item may be."""
    return join_all([*series.items, series.rest])


def item_at(series: Series, index: int) -> Value:
    """Return the item at a known index."""
    if series.rest is None:
        return series.items[index] if -len(series.items) <= index < len(series.items) else UNKNOWN
    if 0 <= index < len(series.items):
        return series.items[index]
    return series.rest if index >= 0 else element(series)


def any_value(table: Table) -> Value:
    """Return what the value under any key may be."""
    return join_all([*table.entries.values(), table.rest])


def key_of(value: Value) -> Hashable:
    """Return the key under which a dict holds a constant or a class, or else `UNKNOWN`."""
    return value if type(value) is Class else constant_of(value, UNKNOWN)


def from_key(key: Hashable) -> Value:
    """Undo `key_of`."""
    return key if type(key) is Class else Constant(key)


def extend(series: Series, items: list[Value], rest: Value | None, *, is_certain: bool) -> None:
    """Append to a series. What is only perhaps appended has no position."""
    if is_certain and series.rest is None and len(series.items) + len(items) <= policy.ITEMS:
        series.items += items
        series.rest = rest
    elif items or rest is not None:
        series.rest = join_all([series.rest, *items, rest])
    series.length = None


def display(frame: Frame, node: cst.List | cst.Tuple | cst.Set) -> Series:
    """Evaluate a list, a tuple or a set that is written out."""
    series = frame.tuple_of() if type(node) is cst.Tuple else frame.list_of()
    if type(node) is cst.Set:
        series.kind = "set"
    for part in node.elements:
        value = expressions.evaluate(frame, part.value)
        if type(part) is cst.StarredElement:
            more = iterate(frame, part.value, value)
            extend(series, more.items, more.rest, is_certain=True)
        else:
            extend(series, [value], None, is_certain=True)
    return series


def dict_display(frame: Frame, node: cst.Dict) -> Table:
    """Evaluate a dict that is written out."""
    table = Table(frame.run.timeline.tick(), {}, is_exact=True)
    for part in node.elements:
        if isinstance(part, cst.DictElement):
            key = expressions.evaluate(frame, part.key)
            put(table, key, expressions.evaluate(frame, part.value), is_certain=True)
        else:
            update(frame, table, expressions.evaluate(frame, part.value), is_certain=True)
    return table


def put(table: Table, key: Value, value: Value, *, is_certain: bool) -> None:
    """Store a value in a dict. Under an unknown key, it may replace any entry."""
    keys = list(map(key_of, key.options))
    if UNKNOWN in keys:
        overrides.write_anywhere(table, value)
        table.rest, table.is_exact = join_all([table.rest, value]), False
        return
    is_certain &= len(keys) == 1
    held: dict[Any, Value] = (
        table.owner.scope.variables if type(table.owner) is Module else table.entries
    )
    for known in keys:
        old = held.get(known) or (UNKNOWN if table.owner and type(value) is Constant else None)
        held[known] = value if is_certain or old is None else join(old, value)
        table.is_exact &= is_certain or old is not None


def remove(frame: Frame, table: Table, key: Value) -> None:
    """Take an entry out of a dict, or note that some entry may be gone."""
    if frame.run.change(table) and type(key) is Constant and table.owner is None:
        table.entries.pop(key.value, None)
    else:
        table.is_exact = False


def update(frame: Frame, table: Table, source: Value, *, is_certain: bool) -> None:
    """Do what `dict.update` does."""
    for option in source.options:
        other = contents_of(option)
        is_sure = is_certain and option is source
        if isinstance(other, Table):
            if other.rest is not None:
                put(table, UNKNOWN, other.rest, is_certain=False)
            for key, value in list(other.entries.items()):
                put(table, from_key(key), value, is_certain=is_sure and other.is_exact)
            table.is_exact &= other.is_exact
        elif isinstance(other, Series):
            for pair in filter(None, [*other.items, other.rest]):
                for known in options_of(pair, Series) or [frame.list_of(rest=UNKNOWN)]:
                    is_there = is_sure and pair is not other.rest
                    put(table, item_at(known, 0), item_at(known, 1), is_certain=is_there)
        elif not is_none(other):
            put(table, UNKNOWN, UNKNOWN, is_certain=False)


def contents_of(value: Value) -> Value:
    """Return the list or dict that an instance is, such as a `ModuleList`, or else the value."""
    if isinstance(value, Instance):
        classes.ensure_constructed(value)
        return value.contents or value
    return value


def combined(frame: Frame, operation: str, left: Value, right: Value) -> Value:
    """Apply an arithmetic operator where one side is a series."""
    series = left if isinstance(left, Series) else right
    assert isinstance(series, Series)
    if operation not in ("Add", "Multiply") and series.kind != "set":
        return UNKNOWN
    result = Series(frame.run.timeline.tick(), series.kind, [])
    if operation == "Add":
        for side in (left, right):
            more = side if isinstance(side, Series) else frame.list_of(rest=UNKNOWN)
            extend(result, list(more.items), more.rest, is_certain=True)
    elif isinstance(count := constant_of(right if series is left else left), int) and (
        exactness.is_trusted(frame) and series.rest is None and count <= policy.ITEMS
    ):
        extend(result, series.items * count, None, is_certain=True)
    else:
        result.rest = element(series)
    return result


def call_method(
    frame: Frame, node: cst.CSTNode, owner: Value, name: str, arguments: list[Value]
) -> Value:
    """Call a method of a container, or the override that a subclass has."""
    is_own = isinstance(owner, Instance)
    method = attributes.get(frame, node, owner, name) if is_own else Method(owner, name)
    return calls.call(frame, node, method, Arguments(arguments))


def iterate(frame: Frame, node: cst.CSTNode, value: Value) -> Series:
    """Return what iterating over `value` yields."""
    if isinstance(value, Either):
        choices = [iterate(frame, node, one) for one in value.options if not is_none(one)]
        filled = [series for series in choices if series.items or series.rest is not None]
        return (
            choices[0] if len(choices) == 1 else frame.list_of(rest=join_all(map(element, filled)))
        )
    frame.emit(node, Iteration, value)
    if defines(value, "__iter__"):
        result = call_method(frame, node, value, "__iter__", [])
        item = special_methods.call(frame, node, result, "__next__")
        return result if isinstance(result, Series) else frame.list_of(rest=item or UNKNOWN)
    if type(value) is Class and value.members:
        return frame.list_of(*dict.fromkeys(value.members.values()))
    if isinstance(value, Modelled):
        return frame.run.models.iterate(frame, node, value) or frame.list_of(rest=UNKNOWN)
    value = contents_of(value)
    if isinstance(value, Series):
        is_shared = value.kind == "list" and not value.items and value.rest is None
        # Code that was not walked may have filled a list that was left empty.
        is_shared &= value.born < (min(frame.scope.born, 0) if frame.function else 0)
        return frame.list_of(rest=UNKNOWN) if is_shared else value
    if isinstance(value, Table):
        registries.fill(frame.run, value)
        keys = list(map(from_key, value.entries))
        return frame.list_of(*keys, rest=None if value.is_exact else UNKNOWN)
    if isinstance(value, Opaque):
        return frame.list_of(rest=attributes.get(frame, node, value, "[]"))
    if item := special_methods.call(frame, node, value, "__getitem__", INT):
        return frame.list_of(rest=item)
    return frame.list_of(rest=value if value is RECENT_VERSION else UNKNOWN)


def indices(frame: Frame, node: cst.Subscript) -> list[Value]:
    """Evaluate what stands between the brackets of a subscript."""
    found: list[Value] = []
    for part in node.slice:
        if type(part.slice) is cst.Slice:
            bounds = (part.slice.lower, part.slice.upper, part.slice.step)
            values = [expressions.evaluate(frame, bound) if bound else NONE for bound in bounds]
            found.append(Slice(0, "tuple", values))
        elif isinstance(part.slice, cst.Index):
            value = expressions.evaluate(frame, part.slice.value)
            if len(node.slice) == 1 and type(part.slice.value) is cst.Tuple:
                items = value.items if isinstance(value, Series) and value.rest is None else []
                if len(items) > 1:  # `a[(b, c)]` is `a[b, c]`
                    return list(items)
            is_lone_item = len(node.slice) == 1 and type(part.comma) is cst.Comma
            value = UNKNOWN if part.slice.star else value
            found.append(frame.tuple_of(value) if is_lone_item else value)
    return found


def index_of(frame: Frame, written: list[Value]) -> Value:
    """Return the one index that several parts make."""
    return written[0] if len(written) == 1 else frame.tuple_of(*written)


def subscript(frame: Frame, node: cst.Subscript, *, is_update: bool = False) -> Value:
    """Evaluate `a[b]`."""
    owner = expressions.evaluate(frame, node.value)
    written = indices(frame, node)
    frame.emit(node, ItemLoad, owner, written, is_update)
    index = index_of(frame, written)
    if type(owner) is not Either and not is_none(owner):
        return load(frame, node, owner, index)
    given = (option for option in owner.options if not is_none(option))
    return join_all(load(frame, node, option, index) for option in given)


def load(frame: Frame, node: cst.CSTNode, owner: Value, index: Value) -> Value:
    """Return `owner[index]`, for an owner that has one option."""
    if isinstance(owner, Modelled):
        return frame.run.models.item(frame, node, owner, index) or UNKNOWN
    if defines(owner, "__getitem__"):
        # Data as the index suggests that another of the possible owners is the real one.
        index = UNKNOWN if options_of(index, Data) else index
        return call_method(frame, node, owner, "__getitem__", [index])
    return stored_item(frame, node, contents_of(owner), index)


def stored_item(frame: Frame, node: cst.CSTNode, owner: Value, index: Value) -> Value:
    """Return what is held under an index, past any `__getitem__`."""
    if isinstance(owner, Series):
        if isinstance(index, Slice):
            return _sliced(frame, owner, index)
        position = constant_of(index)
        return item_at(owner, position) if isinstance(position, int) else element(owner)
    if isinstance(owner, Table):
        return _entry(frame, node, owner, list(map(key_of, index.options)))
    if type(owner) is Class and owner.members:
        return owner.members.get(str(constant_of(index))) or join_all(owner.members.values())
    if isinstance(owner, Class) or owner is RECENT_VERSION:
        return owner
    if isinstance(text := constant_of(owner), str) and (part := _part_of_text(text, index)):
        return part
    if isinstance(owner, Constant | Scalar):
        return STR if isinstance(constant_of(owner), str) or owner == STR else owner
    if isinstance(owner, External) and owner.name == "sys.modules":
        return join_all(modules.imported_as(frame, name) for name in index.options)
    if isinstance(owner, External):
        return owner if owner.name.startswith(("typing.", "builtins.")) else UNKNOWN
    if known := frame.run.models.item(frame, node, owner, index):
        return known
    return attributes.get(frame, node, owner, "[]") if isinstance(owner, Opaque) else UNKNOWN


def _part_of_text(text: str, index: Value) -> Value | None:
    written = index.items if type(index) is Slice else [index]
    bounds: list[Any] = [constant_of(one, "?") for one in written]
    try:
        return Constant(text[slice(*bounds) if type(index) is Slice else bounds[0]])
    except (TypeError, ValueError, IndexError):
        return None


def _entry(frame: Frame, node: cst.CSTNode, table: Table, keys: list[Hashable]) -> Value:
    if type(table.owner) is Module:
        if UNKNOWN in keys:
            return attributes.any_global(frame, table.owner)
        return join_all(attributes.get(frame, node, table.owner, str(key)) for key in keys)
    for key in keys:
        registries.fill(frame.run, table, key)
    # A class that is no key may be known only from an annotation, and stand for its subclasses.
    if any(key not in table.entries and isinstance(key, Value) for key in keys):
        registries.fill(frame.run, table)
        return any_value(table)
    return join_all(table.entries.get(key, table.rest) for key in keys)


def _sliced(frame: Frame, series: Series, bounds: Slice) -> Series:
    if series is SHAPE:
        return series
    known: list[Any] = [constant_of(bound, "?") for bound in bounds.items]
    lower, upper, step = known
    result = Series(frame.run.timeline.tick(), series.kind, [])
    is_known = all(isinstance(bound, int | None) for bound in known)
    if is_known and step and series.rest is None and exactness.is_trusted(frame):
        result.items = series.items[slice(lower, upper, step)]
        return result
    if isinstance(lower, int | None) and isinstance(upper, int | None) and step is None:
        if series.rest is None or (upper is not None and 0 <= upper <= len(series.items)):
            result.items = series.items[lower:upper]
            return result
        if upper is None and (lower or 0) >= 0:
            result.items, result.rest = series.items[lower:], series.rest
            return result
    result.rest = element(series)
    return result


def store(
    frame: Frame,
    node: cst.CSTNode,
    owner: Value,
    index: Value,
    value: Value,
    *,
    is_update: bool = False,
) -> None:
    """Run `owner[index] = value`."""
    frame.emit(node, ItemStore, owner, index, value, is_update)
    frame.run.models.note_write(frame, node, owner)
    for option in owner.options:
        if defines(option, "__setitem__"):
            call_method(frame, node, option, "__setitem__", [index, value])
        elif type(option) is External and option.name == "os.environ":
            frame.run.models.set_variable(frame, node, index, value)
        else:
            store_item(frame, contents_of(option), index, value, is_only=option is owner)


def store_item(frame: Frame, owner: Value, index: Value, value: Value, *, is_only: bool) -> None:
    """Store under an index, past any `__setitem__`."""
    if type(index) is not Constant and parts.put_back(frame, owner, value):
        return
    if isinstance(owner, Table):
        put(owner, index, value, is_certain=frame.run.change(owner) and is_only)
    elif isinstance(owner, Series) and owner is not SHAPE:
        is_certain = frame.run.change(owner) and is_only
        position = constant_of(index)
        if isinstance(position, int) and 0 <= position < len(owner.items):
            owner.items[position] = value if is_certain else join(owner.items[position], value)
        else:
            owner.items = [join(item, value) for item in owner.items]
            owner.rest = owner.rest and join(owner.rest, value)
    elif isinstance(owner, Modelled):
        frame.run.models.set_item(frame, owner, value)
    elif isinstance(owner, Opaque) and any(one.starts_tracing for one in value.options):
        attributes.write(frame, owner, "[]", value, is_only=False)
    else:
        frame.run.models.escape(frame, [value])


def contains(frame: Frame, node: cst.CSTNode, container: Value, item: Value) -> Value:
    """Evaluate `item in container`."""
    if answer := special_methods.call(frame, node, container, "__contains__", item):
        frame.emit(node, TruthTest, answer)
        return BOOL if truth(answer) is None else Constant(truth(answer))
    if is_mapping(container) and exactness.is_trusted(frame):
        container = iterate(frame, node, container)
    frame.run.models.test_membership(frame, node, container, item)
    verdict = agreed(
        _holds(frame, one, wanted) for one in container.options for wanted in item.options
    )
    return BOOL if verdict is None else Constant(verdict)


def _holds(frame: Frame, container: Value, item: Value) -> bool | None:
    is_trusted = exactness.is_trusted(frame)
    container = contents_of(container) if is_trusted else container
    if type(item) is Class and isinstance(container, Series) and container.rest is None:
        kinds = (Class, Function) if is_trusted else (Class,)
        are_classes = container.items and all(type(one) in kinds for one in container.items)
        return item in container.items if are_classes else None
    if type(item) is Class and isinstance(container, Table) and is_trusted and container.is_exact:
        return item in container.entries
    if not isinstance(item, Constant):
        return None
    if isinstance(container, Table) and exactness.lacks_key(frame, container, item.value):
        return False
    if isinstance(container, Table) and exactness.has_no_other_keys(frame, container):
        return (container.is_exact or None) if item.value in container.entries else False
    if isinstance(container, Series) and container.rest is None and (container.items or is_trusted):
        known = [one.value for one in container.items if isinstance(one, Constant)]
        return item.value in known if len(known) == len(container.items) else None
    if isinstance(container, Series) and is_trusted:
        held = [constant_of(one, UNKNOWN) for one in element(container).options]
        return False if UNKNOWN not in held and item.value not in held else None
    if isinstance(container, Constant) and isinstance(container.value, str):
        return item.value in container.value if isinstance(item.value, str) else None
    return None
