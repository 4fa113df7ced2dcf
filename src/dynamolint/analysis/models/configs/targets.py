"""Finding the section that code which the walk did not see has passed on, by its path of keys."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.values import UNKNOWN, Opaque, Value
from dynamolint.analysis.models.configs import naming
from dynamolint.analysis.models.configs.composition import Composition, Package, header_of
from dynamolint.analysis.models.configs.interpolation import resolved
from dynamolint.analysis.models.registry import Call
from dynamolint.project.data_files import YAML


def keys_to(value: Value, written: cst.BaseExpression | None) -> Package:
    """Return the keys by which an unknown was reached, or else those in its expression."""
    keys: Package = ()
    while isinstance(value, Opaque) and value.parent is not None and value.name != "[]":
        keys, value = (value.name, *keys), value.parent
    return max(keys, _written_keys(written), key=len)


def _written_keys(node: cst.BaseExpression | None) -> Package:
    match node:
        case cst.Attribute():
            return (*_written_keys(node.value), node.attr.value)
        case (
            cst.Subscript(
                value=owner,
                slice=[cst.SubscriptElement(slice=cst.Index(value=cst.SimpleString() as key))],
            )
            | cst.Call(
                func=cst.Attribute(value=owner, attr=cst.Name(value="get")),
                args=[cst.Arg(value=cst.SimpleString() as key), *_],
            )
        ):
            return (*_written_keys(owner), key.raw_value)
    return ()


def sections_at(call: Call, keys: Package, mark: str) -> list[object]:
    """Return the sections with the key `mark` that these keys lead to, if all have one path."""
    frame, configs = call.frame, call.frame.run.sources.configs
    if not keys or frame.source.is_foreign or frame.run.is_assuming:
        return []
    found: dict[Package, list[object]] = {}
    files = [path for path in configs.listed(YAML) if mark in configs.text(path)]
    for path in naming.nearest(frame, files):
        data = resolved(Composition(configs, path.parent, path.name, {}).data)
        # A file that builds one thing is an option of the group that its folder is.
        is_option = isinstance(data, dict) and mark in data and not header_of(configs, path)
        for at, section in _sections(data, (path.parent.name,) if is_option else (), mark):
            found.setdefault(at, []).append(section)
    # The first keys may only lead to the config, as in `self.cfg.model`.
    for ending in (keys[start:] for start in range(len(keys))):
        if ending in found:
            return found[ending]
        if fitting := [at for at in found if at[-len(ending) :] == ending]:
            return found[fitting[0]] if len(fitting) == 1 else []
    return []


def _sections(data: object, at: Package, mark: str) -> Iterator[tuple[Package, object]]:
    pending, seen = [(at, data)], set()
    for at, data in pending:
        if isinstance(data, dict) and id(data) not in seen:
            seen.add(id(data))
            pending += (((*at, str(key)), value) for key, value in data.items())
            if mark in data:
                yield at, data


def located(call: Call, path: Value) -> Value | None:
    """Return what a dotted path names, or None if the path is not known."""
    texts = [constant_of(one) for one in path.options]
    if not any(isinstance(text, str) for text in texts):
        return None
    return join_all(
        call.machine.imported(one) if isinstance(one, str) else UNKNOWN for one in texts
    )
