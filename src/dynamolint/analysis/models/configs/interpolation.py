"""OmegaConf's `${a.b}`, on plain data. `...` stands for a value that only a run can tell."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence

from dynamolint.analysis import policy

_REFERENCE = re.compile(r"\$\{\s*(\.*)([\w.\[\]-]+)\s*\}")
_KEY = re.compile(r"[\w-]+")
_EXPONENT = re.compile(r"[-+]?\d+(?:\.\d*)?[eE][-+]?\d+")

Keys = tuple[Hashable, ...]


def under(data: object, keys: Sequence[Hashable]) -> object:
    """Return what is at the end of a path of keys, or `...`."""
    for key in keys:
        if isinstance(data, list):
            data = {str(index): item for index, item in enumerate(data)}
        data = data.get(key, ...) if isinstance(data, dict) else ...
    return data


def resolved(root: object) -> object:
    """Return a config with each reference replaced by what it refers to."""
    known: dict[Keys, object] = {}

    def at(keys: Keys) -> object:
        if keys not in known:
            known[keys] = ...  # a reference may lead back here
            known[keys] = resolve(under(root, keys), keys)
        return known[keys]

    def referred(reference: re.Match[str], keys: Keys) -> object:
        path = (*keys[: -len(reference[1])], *_KEY.findall(reference[2]))
        # A section on the way may itself be a reference.
        ways = range(1, len(path))
        end = next((n for n in ways if isinstance(under(root, path[:n]), str)), len(path))
        return under(at(path[:end]), path[end:])

    def spelled(reference: re.Match[str], keys: Keys) -> str:
        found = referred(reference, keys)
        return str(found) if isinstance(found, str | int | float) else "${"

    def resolve(data: object, keys: Keys) -> object:
        if isinstance(data, dict):
            return {key: resolve(value, (*keys, key)) for key, value in data.items()}
        if isinstance(data, list):
            return [resolve(item, (*keys, str(index))) for index, item in enumerate(data)]
        if not isinstance(data, str):
            return data
        if whole := _REFERENCE.fullmatch(data):
            return referred(whole, keys)
        if _EXPONENT.fullmatch(data):
            return float(data)  # PyYAML takes `1e-4` for a string
        text = _REFERENCE.sub(lambda reference: spelled(reference, keys), data)
        return ... if "${" in text or text == "???" or len(text) > policy.TEXT else text

    return at(())
