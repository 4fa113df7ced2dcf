"""What a rule's witnesses did on real torch: `measured.json`, and `reported.json` beside it."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dynamolint.project.releases import Release
from dynamolint.project.writing import write_atomically

TWIN_SUFFIX = "_mended"
EFFECTS = ("no-effect", "recompile", "graph-break", "wrong-result", "crash")
"""From the mildest to the worst."""

_NEEDS_CUDA = "\nNEEDS_CUDA = True\n"
_NEEDS_GPUS = re.compile(r"^NEEDS_GPUS = (\d+)$", re.MULTILINE)
_ONE_OUTCOME = re.compile(r'\{\s+("default": "[\w-]+",)\s+("fullgraph": "[\w-]+")\s+\}')


class Outcome(NamedTuple):
    default: str
    fullgraph: str


class Setup(NamedTuple):
    """A kind of device and a backend. Each has its own rows in a table."""

    device: str
    backend: str

    @property
    def key(self) -> str:
        return "cpu" if self == REFERENCE else "/".join(self)


REFERENCE = Setup("cpu", "aot_eager")
"""It is measured on every release. The rows of any other setup speak for their own release only."""
INDUCTOR_ON_CPU, INDUCTOR_ON_CUDA = Setup("cpu", "inductor"), Setup("cuda", "inductor")


class Harm(NamedTuple):
    effect: str
    raises: bool = False
    """It is a graph break that `fullgraph=True` turns into an exception."""
    source: str = ""
    """Where the fault was reported, if it was not measured."""
    is_inductors: bool = False
    """Other backends fare better."""
    is_banned: bool = False
    """It is a graph break that crashes because of where it is."""


def fingerprint(program: Path) -> str:
    return hashlib.sha256(program.read_text("utf-8").encode()).hexdigest()[:16]


def gpus_needed(program: Path) -> int:
    text = program.read_text("utf-8")
    declared = _NEEDS_GPUS.search(text)
    return int(declared[1]) if declared else int(_NEEDS_CUDA in text)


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

    def outcomes(self, program: str, setup: Setup = REFERENCE) -> dict[Release, Outcome]:
        rows = self._measured.get(program, {}).get(setup.key, {})
        return {Release.parse(release): Outcome(**row) for release, row in rows.items()}

    def _row(self, program: str, release: Release, setup: Setup) -> Outcome | None:
        """A release that the reference lacks is taken for the nearest older one that it has."""
        tables = self._measured.get(program, {})
        rows, reference = tables.get(setup.key, {}), tables.get(REFERENCE.key, {})
        if str(release) not in rows and str(release) not in reference:
            older = (known for known in map(Release.parse, reference) if known < release)
            release = max(older, default=release)
        return Outcome(**rows[str(release)]) if str(release) in rows else None

    def expected(self, program: str, release: Release, setup: Setup = REFERENCE) -> Outcome | None:
        """Return the outcome with that setup, or else with the most similar one."""
        similar = (setup, setup._replace(device="cpu"), REFERENCE)
        return next(filter(None, (self._row(program, release, one) for one in similar)), None)

    def harm(
        self, witness: str, release: Release, *, fullgraph: bool, inductor: bool = False
    ) -> Harm | None:
        """Return what the fault does at a compile site, which may be known to use Inductor.

        The source does not tell a site's device, so CUDA rows count only where no CPU can run it.
        """
        is_for_cpu = REFERENCE.key in self._measured.get(witness, {})
        if inductor and not is_for_cpu and self.has_pair(witness, release, INDUCTOR_ON_CUDA):
            return self.measured_harm(witness, release, INDUCTOR_ON_CUDA, fullgraph=fullgraph)
        harm = self.measured_harm(witness, release, REFERENCE, fullgraph=fullgraph)
        if inductor:
            own = self.measured_harm(witness, release, INDUCTOR_ON_CPU, fullgraph=fullgraph)
            if own and _gravity(own) > _gravity(harm):
                return own._replace(is_inductors=True)
        return harm or self._reported_harm(witness, release)

    def _reported_harm(self, witness: str, release: Release) -> Harm | None:
        report = self.reported.get(witness)
        if report is None:
            return None
        first, _, last = report["releases"].partition("-")
        is_open = report["releases"].endswith("-")
        if Release.parse(first) <= release and (is_open or release <= Release.parse(last or first)):
            return Harm(report["effect"], source=report["source"])
        return None

    def has_pair(self, witness: str, release: Release, setup: Setup) -> bool:
        """Whether both the witness and its twin have run there."""
        rows = [self._row(name, release, setup) for name in (witness, witness + TWIN_SUFFIX)]
        return all(row is not None and row.default != "invalid" for row in rows)

    def measured_harm(
        self, witness: str, release: Release, setup: Setup, *, fullgraph: bool
    ) -> Harm | None:
        """An effect counts only where the twin does better with the same setup."""
        seen = self._row(witness, release, setup)
        twin = self._row(witness + TWIN_SUFFIX, release, setup)
        if seen is None or twin is None:
            return None
        outcome, mended = (seen.fullgraph, twin.fullgraph) if fullgraph else (seen[0], twin[0])
        if _rank(outcome) <= _rank(mended):
            return None
        if outcome in ("crash", "hang"):
            is_break = fullgraph and seen.default in ("graph-break", "clean", "no-effect")
            return Harm("graph-break", raises=True) if is_break else Harm("crash")
        return Harm(outcome)

    def is_current(self, program: Path, release: Release, setup: Setup = REFERENCE) -> bool:
        recorded = self._measured.get(program.stem, {}).get("sha256")
        return recorded == fingerprint(program) and release in self.outcomes(program.stem, setup)

    def record(self, program: Path, release: Release, setup: Setup, outcome: Outcome) -> None:
        if self._measured.get(program.stem, {}).get("sha256") != fingerprint(program):
            self._measured[program.stem] = {"sha256": fingerprint(program)}
        rows = {**self.outcomes(program.stem, setup), release: outcome}
        tables = self._measured[program.stem]
        tables[setup.key] = {str(r): rows[r]._asdict() for r in sorted(rows)}
        self._measured[program.stem] = {"sha256": tables["sha256"], **dict(sorted(tables.items()))}

    def save(self) -> None:
        programs = sorted(path.stem for path in (self._folder / "witnesses").glob("*.py"))
        kept = {name: self._measured[name] for name in programs if name in self._measured}
        text = _ONE_OUTCOME.sub(r"{\1 \2}", json.dumps(kept, indent=1))
        write_atomically(self._folder / "measured.json", f"{text}\n".encode(), is_durable=False)


def _gravity(harm: Harm | None) -> tuple[bool, int]:
    if harm is None:
        return False, 0
    return harm.raises or harm.effect in ("wrong-result", "crash"), _rank(harm.effect)


def _rank(outcome: str) -> int:
    """A program that is `clean`, or `invalid` on a release that lacks its API, did no harm."""
    if outcome == "hang":
        outcome = "crash"
    return EFFECTS.index(outcome) + 1 if outcome in EFFECTS else 0
