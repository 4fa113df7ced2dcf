"""All that a rule may use, beside LibCST. docs/writing-a-rule.md shows how."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

from dynamolint.analysis import events, values
from dynamolint.analysis.context import Context
from dynamolint.analysis.fixes.editor import CannotFixError, Editor, require
from dynamolint.analysis.fixes.shared import compile_in_place, without_numpy
from dynamolint.analysis.interpreter.containers import Slice
from dynamolint.analysis.interpreter.functions import captured_by
from dynamolint.analysis.joins import (
    constant_of,
    is_none,
    is_unknown,
    number_kind,
    options_of,
    surely,
    truth,
)
from dynamolint.analysis.kinds import (
    defining_class,
    inductor_option,
    is_callable,
    is_dict_subclass,
    is_module,
    library_name,
    stock_layers,
    underlying,
    uses_autograd_of_backend,
    uses_cuda_graphs,
)
from dynamolint.analysis.library.layers import descendants
from dynamolint.analysis.library.switches import ANOMALY_MODE, GRADIENT_MODE
from dynamolint.analysis.library.tensors import (
    arguments_at,
    is_single_draw,
    merged_history,
    tensors_in,
)
from dynamolint.analysis.observations import Rewrite
from dynamolint.analysis.sources import Site
from dynamolint.analysis.tables.tensors import TENSOR_ATTRIBUTES, TRACEABLE_NUMPY, operator
from dynamolint.project.trees import dotted_name, walk

__all__ = [
    "ANOMALY_MODE",
    "GRADIENT_MODE",
    "TENSOR_ATTRIBUTES",
    "TRACEABLE_NUMPY",
    "CannotFixError",
    "Context",
    "Editor",
    "Rewrite",
    "Rule",
    "Site",
    "Slice",
    "arguments_at",
    "captured_by",
    "compile_in_place",
    "constant_of",
    "defining_class",
    "descendants",
    "dotted_name",
    "events",
    "inductor_option",
    "is_callable",
    "is_dict_subclass",
    "is_module",
    "is_none",
    "is_single_draw",
    "is_unknown",
    "library_name",
    "merged_history",
    "module_wrappers",
    "number_kind",
    "operator",
    "options_of",
    "require",
    "stock_layers",
    "surely",
    "tensors_in",
    "truth",
    "underlying",
    "uses_autograd_of_backend",
    "uses_cuda_graphs",
    "values",
    "walk",
    "without_numpy",
]

_Check = TypeVar("_Check", bound=Callable[[Any, Context], None])


def module_wrappers(value: values.Value, context: Context) -> list[values.Compiled]:
    """Return the wrappers of modules that `value` may be."""
    wrappers = [wrapper for wrapper in options_of(value, values.Compiled) if is_module(wrapper)]
    # Where compiling is optional, a file that knows of `_orig_mod` tells the two cases apart.
    is_handled = wrappers and len(value.options) > 1 and context.file_uses("_orig_mod")
    return [] if is_handled else wrappers


class Watch(NamedTuple):
    check: Callable[[Any, Context], None]
    subjects: tuple[type, ...]
    calls: tuple[str, ...]
    is_traced: bool


class Rule:
    """A rule's `check.py` makes one, named `rule`, and decorates its checks with it.

    A check takes a LibCST node or an event, and a context. The annotation of the first parameter
    says which. A check of `LibraryCall` names the calls that it wants, with `*` as a wildcard.
    """

    def __init__(self, *, warns_on_old_releases: bool = False) -> None:
        self.warns_on_old_releases = warns_on_old_releases
        self.watches: list[Watch] = []

    def traced(self, *calls: str) -> Callable[[_Check], _Check]:
        return lambda check: self._watch(check, calls, is_traced=True)

    def eager(self, *calls: str) -> Callable[[_Check], _Check]:
        return lambda check: self._watch(check, calls, is_traced=False)

    def _watch(self, check: _Check, calls: tuple[str, ...], *, is_traced: bool) -> _Check:
        wanted = next(iter(get_type_hints(check).values()))
        if bool(calls) != (wanted is events.LibraryCall):
            raise TypeError(f"{check.__name__} must both take a LibraryCall and name its calls")
        self.watches.append(Watch(check, get_args(wanted) or (wanted,), calls, is_traced))
        return check
