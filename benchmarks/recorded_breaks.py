"""The recorded verdicts of recorded_breaks.toml: which statements broke the graph, which not."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Break(NamedTuple):
    lines: range
    kind: str


class FileVerdicts(NamedTuple):
    breaks: list[Break]
    clean_lines: set[int]


class Recording(NamedTuple):
    torch: str
    packages: tuple[str, ...]
    files: dict[str, FileVerdicts]


def read_recording() -> Recording:
    stored = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    files = {}
    for path, verdicts in stored["files"].items():
        breaks = map(str.split, verdicts.get("break", ()))
        files[path] = FileVerdicts(
            [Break(_lines(span), kind) for span, kind in breaks],
            {line for span in verdicts["clean"].split() for line in _lines(span)},
        )
    return Recording(stored["torch"], tuple(stored["packages"]), files)


def _lines(span: str) -> range:
    first, _, last = span.partition("-")
    return range(int(first), int(last or first) + 1)
