"""What a rule's witnesses did on real torch: `measured.json`, and `reported.json` beside it."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dynamolint.project.releases import Release

TWIN_SUFFIX = "_mended"
EFFECTS = ("no-effect", "recompile", "graph-break", "wrong-result", "crash")
"""From the mildest to the worst."""

_NEEDS_CUDA = "\nNEEDS_CUDA = True\n"
_ONE_OUTCOME = re.compile(r'\{\s+("default": "[\w-]+",)\s+("fullgraph": "[\w-]+")\s+\}')


class Outcome(NamedTuple):
    default: str
    fullgraph: str


class Harm(NamedTuple):
    effect: str
    raises: bool = False
    """It is a graph break that `fullgraph=True` turns into an exception."""
    source: str = ""
    """Where the fault was reported, if it was not measured."""


def fingerprint(program: Path) -> str:
    return hashlib.sha256(program.read_text("utf-8").encode()).hexdigest()[:16]


def needs_cuda(program: Path) -> bool:
    return _NEEDS_CUDA in program.read_text("utf-8")


class Measurements:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _measured(self) -> dict[str, Any]:
        return self._read("measured.json")

    @cached_property
    def reported(self) -> dict[str, Any]:
        """For a witness, its `effect`, `releases`, `source` and `why` it is not measured."""
        return self._read("reported.json")

    def _read(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        return dict(json.loads(path.read_text("utf-8"))) if path.is_file() else {}

    def outcomes(self, program: str, device: str = "cpu") -> dict[Release, Outcome]:
        rows = self._measured.get(program, {}).get(device, {})
        return {Release.parse(release): Outcome(**row) for release, row in rows.items()}

    def expected(self, program: str, release: Release, device: str = "cpu") -> Outcome | None:
        """Return the outcome on that release, or else on the nearest older one."""
        tables = self._measured.get(program, {})
        rows = tables.get(device) or tables.get("cpu", {})
        older = [release] if str(release) in rows else map(Release.parse, rows)
        nearest = max((measured for measured in older if measured <= release), default=None)
        return nearest and Outcome(**rows[str(nearest)])

    def harm(self, witness: str, release: Release, *, fullgraph: bool) -> Harm | None:
        measured = self._measured_harm(witness, release, fullgraph)
        report = self.reported.get(witness)
        if measured is None and report is not None:
            first, _, last = report["releases"].partition("-")
            is_open = report["releases"].endswith("-")
            if Release.parse(first) <= release and (
                is_open or release <= Release.parse(last or first)
            ):
                return Harm(report["effect"], source=report["source"])
        return measured

    def _measured_harm(self, witness: str, release: Release, fullgraph: bool) -> Harm | None:
        device = "cpu" if "cpu" in self._measured.get(witness, {}) else "cuda"
        seen = self.expected(witness, release, device)
        twin = self.expected(witness + TWIN_SUFFIX, release, device)
        if seen is None or twin is None:
            return None
        outcome, mended = (seen.fullgraph, twin.fullgraph) if fullgraph else (seen[0], twin[0])
        if _rank(outcome) <= _rank(mended):
            return None
        if outcome in ("crash", "hang"):
            is_break = fullgraph and seen.default in ("graph-break", "clean", "no-effect")
            return Harm("graph-break", raises=True) if is_break else Harm("crash")
        return Harm(outcome)

    def is_current(self, program: Path, release: Release, device: str) -> bool:
        recorded = self._measured.get(program.stem, {}).get("sha256")
        return recorded == fingerprint(program) and release in self.outcomes(program.stem, device)

    def record(self, program: Path, release: Release, device: str, outcome: Outcome) -> None:
        if self._measured.get(program.stem, {}).get("sha256") != fingerprint(program):
            self._measured[program.stem] = {"sha256": fingerprint(program)}
        rows = {**self.outcomes(program.stem, device), release: outcome}
        self._measured[program.stem][device] = {str(r): rows[r]._asdict() for r in sorted(rows)}

    def save(self) -> None:
        programs = sorted(path.stem for path in (self._folder / "witnesses").glob("*.py"))
        kept: Mapping[str, Any] = {p: self._measured[p] for p in programs if p in self._measured}
        text = _ONE_OUTCOME.sub(r"{\1 \2}", json.dumps(kept, indent=1))
        (self._folder / "measured.json").write_text(text + "\n", "utf-8")


def _rank(outcome: str) -> int:
    """A program that is `clean`, or `invalid` on a release that lacks its API, did no harm."""
    if outcome == "hang":
        outcome = "crash"
    return EFFECTS.index(outcome) + 1 if outcome in EFFECTS else 0
