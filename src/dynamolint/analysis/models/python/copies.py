"""`copy.copy` and `copy.deepcopy`."""

from __future__ import annotations

from dataclasses import replace

from dynamolint.analysis import policy
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Instance, Opaque, Series, Table, Value
from dynamolint.analysis.domain.wrappers import COMPILED_IN_PLACE, Compiled
from dynamolint.analysis.models.registry import Call, models


@models("copy", "copy deepcopy")
def _copy(call: Call) -> Value:
    copier = _Copier(call.frame.run, is_deep=call.verb == "deepcopy")
    return copier.copy(call.argument(0))


class _Copier:
    """Past a limit, the parts of a large object are shared with the original."""

    def __init__(self, run: Run, *, is_deep: bool) -> None:
        self._footprint = run.footprint
        self._born = run.timeline.tick()
        self._is_deep = is_deep
        self._copies: dict[int, Value] = {}

    def copy(self, value: Value) -> Value:
        if len(value.options) > 1:
            return join_all(map(self.copy, value.options))
        if id(value) not in self._copies and len(self._copies) < policy.COPIED:
            return self._new_copy(value)
        return self._copies.get(id(value), value)

    def _part(self, value: Value) -> Value:
        return self.copy(value) if self._is_deep else value

    def _new_copy(self, value: Value) -> Value:
        born = self._born
        if isinstance(value, Compiled) and isinstance(value.target, Instance | Opaque):
            self._footprint.lose_track()
            return replace(value, target=self._part(value.target), is_copy=True)
        if isinstance(value, Opaque):
            return Opaque(born, made_by=value.made_by, wraps=value.wraps, base=value.base)
        if isinstance(value, Instance) and value.construct is None:
            self._footprint.lose_track(value.born)
            twin = replace(value, born=born)
            COMPILED_IN_PLACE.set(twin, None)
            self._copies[id(value)] = twin
            held = value.contents and self.copy(value.contents)
            twin.contents = held if isinstance(held, Series | Table) else None
            twin.attributes = {name: self._part(part) for name, part in value.attributes.items()}
            return twin
        if isinstance(value, Series):
            series = self._copies[id(value)] = replace(value, born=born)
            series.items = list(map(self._part, value.items))
            series.rest = value.rest and self._part(value.rest)
            return series
        if isinstance(value, Table):
            table = self._copies[id(value)] = replace(value, born=born)
            table.entries = {key: self._part(part) for key, part in value.entries.items()}
            return table
        return value
