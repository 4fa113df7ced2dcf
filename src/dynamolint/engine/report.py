"""The result of a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SEVERITIES = ("note", "warning", "error")


@dataclass(frozen=True, kw_only=True)
class Step:
    path: str
    line: int
    name: str
    cell: int | None = None
    _file: str | None = field(default=None, repr=False)
    """Where a library's file is, since its `path` starts at the name of the package."""


def file_of(step: Step) -> str:
    """Return the path that opens a step's file."""
    return step._file or step.path


def is_in_library(step: Step) -> bool:
    return step._file is not None


@dataclass(frozen=True, kw_only=True)
class Edit:
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Fix:
    title: str
    safe: bool
    """The program behaves as it did before."""
    edits: tuple[Edit, ...]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Lines and columns count from 1. Paths are relative to the working directory."""

    code: str
    rule: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: str
    message: str
    help: str
    effect: str | None = None
    effects: Mapping[str, str] = field(default_factory=dict)
    """The effect on each target release that it harms, or on older ones if it harms none."""
    other_effects: Mapping[str, str] = field(default_factory=dict)
    """The effect on the remaining releases."""
    reported: str | None = None
    """The source of an effect that was reported by others, and not measured."""
    notes: tuple[str, ...] = ()
    assumed: bool = False
    trace: tuple[Step, ...] = ()
    cell: int | None = None
    """In a notebook, the cell from whose start the lines count."""
    fix: Fix | None = None
    fingerprint: str = ""
    """It stays the same when the flagged code is moved or formatted."""
    certainty: str = "certain"
    """`certain`, `conditional`, `unlikely` or `assumed`. Only a certain finding is an error."""
    conditions: tuple[str, ...] = ()
    """What must hold on the way to it, in the words of the source."""
    _line_fingerprint: str = field(default="", repr=False)
    """For a cause in a library, the fingerprint without that cause, as older baselines have it."""
    _witnesses: frozenset[str] = field(default=frozenset(), repr=False, compare=False)


def witnesses_of(finding: Finding) -> frozenset[str]:
    """Return the forms of its rule's fault that a finding was seen in."""
    return finding._witnesses


@dataclass(frozen=True, kw_only=True)
class CompileSite:
    path: str
    line: int
    target: str | None
    """What is compiled there, or None if the analysis cannot tell."""
    fullgraph: bool
    calls: tuple[tuple[Step | None, Step], ...] = field(default=(), repr=False)
    """Each caller and callee in its traced code. The outermost have no caller."""
    cell: int | None = None


@dataclass(frozen=True, kw_only=True)
class Unchecked:
    """Compiled code that the analysis could not follow."""

    path: str
    line: int
    reason: str
    help: str
    cell: int | None = None


@dataclass(frozen=True, kw_only=True)
class Hidden:
    other_releases: int = 0
    suppressed: int = 0
    baseline: int = 0
    not_new: int = 0
    """With `--new-since`, those that the revision has too."""


@dataclass(frozen=True, kw_only=True)
class Report:
    torch: tuple[str, ...]
    torch_origin: str
    """Where the target releases were taken from."""
    scope: str
    files: int
    hidden: Hidden
    entries: tuple[CompileSite, ...]
    findings: tuple[Finding, ...]
    notices: tuple[str, ...] = ()
    """What else the reader should know, such as an assumption that was made."""
    failures: tuple[str, ...] = ()
    """Errors inside dynamolint. The findings are incomplete if there are any."""
    unchecked: tuple[Unchecked, ...] = ()
    _accepted: tuple[Finding, ...] = field(default=(), repr=False)
    """The findings that a baseline hides."""
    _since: str | None = field(default=None, repr=False)
    """The revision whose findings are hidden."""

    def fails(self, level: str = "warning") -> bool:
        """Whether a finding is at least as severe as `level`, which may also be `never`."""
        failing = () if level == "never" else SEVERITIES[SEVERITIES.index(level) :]
        return any(finding.severity in failing for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        return {
            "version": 1,
            "torch": list(self.torch),
            "scope": self.scope,
            "files": self.files,
            "hidden": {k: n for k, n in vars(self.hidden).items() if k != "not_new" or self._since},
            "entries": [
                {"path": e.path, "line": e.line, "target": e.target, "fullgraph": e.fullgraph}
                | ({"cell": e.cell} if e.cell else {})
                for e in self.entries
            ],
            "findings": list(map(finding_as_json, self.findings)),
            "unchecked": list(map(_without_empty_cell, self.unchecked)),
            "notices": list(self.notices),
            "failures": list(self.failures),
        }


def _without_empty_cell(step: Step | Unchecked) -> dict[str, Any]:
    return {key: value for key, value in _public(step).items() if value is not None}


def _public(record: object) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if not key.startswith("_")}


def finding_as_json(finding: Finding) -> dict[str, Any]:
    fix = finding.fix
    return {
        **_public(finding),
        "effects": dict(finding.effects),
        "other_effects": dict(finding.other_effects),
        "notes": list(finding.notes),
        "conditions": list(finding.conditions),
        "trace": [_without_empty_cell(step) for step in finding.trace],
        "fix": fix and {**vars(fix), "edits": [vars(edit).copy() for edit in fix.edits]},
        "explain": f"dynamolint explain {finding.code}",
        "confirm": f"dynamolint confirm {finding.code}" if finding.effect else None,
    }
