"""Which stock classes the `Auto` classes of transformers give for a model's type.

The tables have a thousand rows, which are read from the tree and not walked.
"""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.values import BOOL, TRUE, UNKNOWN, Class, Module, Value
from dynamolint.analysis.models.registry import Call, overrides
from dynamolint.project.trees import dotted_name, walk

_PACKAGE = "transformers.models.auto"
_FILES = {"CONFIG": ("configuration_auto", "auto_mappings"), "MODEL": ("modeling_auto",)}


def _statements(call: Call, name: str) -> Iterator[cst.CSTNode]:
    for file in _FILES["CONFIG" if name.startswith("CONFIG") else "MODEL"]:
        module = call.machine.imported(f"{_PACKAGE}.{file}")
        if isinstance(module, Module) and module.source is not None:
            top = module.source.syntax.top_level
            yield from (
                one.node for one in (*top.binders.get(name, ()), *top.mutators.get(name, ()))
            )


def _names(call: Call, table: str, key: str, outer: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the class names under a key, also from the tables that this one takes in."""
    for node in (part for statement in _statements(call, table) for part in walk(statement)):
        match node:
            case (
                cst.Tuple(elements=[cst.Element(value=first), cst.Element(value=names)])
                | cst.DictElement(key=first, value=names)
            ) if type(first) is cst.SimpleString and first.raw_value == key:
                yield from (one.raw_value for one in walk(names) if type(one) is cst.SimpleString)
            case cst.Name(value=name) if name.endswith("_NAMES") and name not in (table, *outer):
                yield from _names(call, name, key, (table, *outer))


def _stock(call: Call, names: list[str]) -> Class | None:
    found = call.machine.imported(f"transformers.{names[0]}") if names else None
    return found if isinstance(found, Class) and found.definition is not None else None


def config_class(call: Call, model_type: object) -> Class | None:
    """Return the config class of a model's type."""
    return _stock(call, [*_names(call, "CONFIG_MAPPING_NAMES", str(model_type))])


def model_class(
    call: Call, auto_class: str, model_type: object, wanted: list[object]
) -> Class | None:
    """Return the class for a task and a type. Of several, the config's `architectures` chooses."""
    parts = (part for statement in _statements(call, auto_class) for part in walk(statement))
    tables = [
        dotted_name(part.value)
        for part in parts
        if type(part) is cst.Assign and dotted_name(part.targets[0].target) == "_model_mapping"
    ]
    names = [*_names(call, f"{tables[0]}_NAMES", str(model_type))] if tables else []
    return _stock(call, [name for name in names if name in wanted] or names)


@overrides("transformers", "_LazyConfigMapping.__getitem__")
def _config_class(call: Call) -> Value:
    return config_class(call, constant_of(call.argument(0))) or UNKNOWN


@overrides("transformers", "_LazyConfigMapping.__contains__")
def _has_config_class(call: Call) -> Value:
    return TRUE if config_class(call, constant_of(call.argument(0))) else BOOL


@overrides("transformers", "_LazyConfigMapping.__init__ _LazyAutoMapping.__init__")
def _make_table(call: Call) -> Value:
    return UNKNOWN
