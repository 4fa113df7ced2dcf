"""The settings that are stored beside a model's weights: in a folder, or in the Hub's cache."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.values import NONE, Constant, Table, Value
from dynamolint.analysis.interpreter import containers
from dynamolint.analysis.models.registry import Call
from dynamolint.project.hub_cache import hub_cache

_NAME = "pretrained_model_name_or_path"


def stored_settings(call: Call, file: str = "config.json") -> dict[str, Any] | None:
    """Return the JSON object that a call of `from_pretrained` would read, if it is on this disk."""
    configs = call.frame.run.sources.configs
    below = constant_of(call.arguments.get(None, "subfolder") or NONE, otherwise=0) or ""
    if not isinstance(below, str):
        return None
    paths = (folder / below / file for folder in _folders(call))
    data = next((configs.data(path) for path in paths if configs.exists(path)), None)
    return data if isinstance(data, dict) else None


def _folders(call: Call) -> Iterator[Path]:
    sources = call.frame.run.sources
    name = constant_of(call.argument(0, _NAME))
    revision, cache = (
        constant_of(call.arguments.get(None, option) or NONE, otherwise=False)
        for option in ("revision", "cache_dir")
    )
    if not isinstance(name, str) or not name or "\0" in name:
        return
    frame: Frame = call.frame
    while frame.source.is_foreign and frame.caller is not None:
        frame = frame.caller
    # A script is run from the project's root, or else from its own folder.
    bases = (sources.project.root, frame.source.path.parent)
    yield from (Path(os.path.normpath(base / name)) for base in bases)
    if revision is False or cache is False:
        return
    for home in [base / str(cache) for base in bases] if cache else [hub_cache()]:
        repository = home / f"models--{name.replace('/', '--')}"
        commit = sources.configs.text(repository / "refs" / str(revision or "main")).strip()
        if commit or revision:
            yield repository / "snapshots" / (commit or str(revision))


def as_value(frame: Frame, data: object) -> Value:
    """Return stored settings as values. No command line overrides these."""
    if isinstance(data, dict):
        entries = {key: as_value(frame, one) for key, one in data.items()}
        return Table(frame.run.timeline.tick(), entries, is_exact=True)
    if isinstance(data, list):
        series = frame.list_of()
        containers.extend(series, [as_value(frame, one) for one in data], None, is_certain=True)
        return series
    return NONE if data is None else Constant(data)
