"""The findings of the files that are open in an editor, kept up to date as they change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dynamolint.engine.checking import ProjectCheck
from dynamolint.engine.plan.glance import SiteVerdict, verdicts_in_selected
from dynamolint.engine.report import Finding
from dynamolint.engine.survey import Surveyor
from dynamolint.frontends.carrying import Change
from dynamolint.frontends.opening import Opened, usable_environments
from dynamolint.project.errors import UnreadableSourceError, UsageError
from dynamolint.project.limits import with_deep_stack
from dynamolint.project.parsing import check_syntax
from dynamolint.project.project import Project, absolute, read_environment
from dynamolint.project.root import find_root
from dynamolint.project.text import normalised


@dataclass
class Outcome:
    findings: dict[Path, list[Finding]] = field(default_factory=dict)
    """A file that is half typed is left out, so that its last findings stay as they are."""
    sites: dict[Path, list[SiteVerdict]] = field(default_factory=dict)
    """Those of a half-typed file have the lines of its last good text."""
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    is_provisional: bool = False


def _parses(path: Path, text: str) -> bool:
    if path.suffix == ".ipynb":  # a cell that does not parse costs only itself
        return True
    try:
        with_deep_stack(lambda: check_syntax(text))
    except UnreadableSourceError:
        return False
    return True


class Editing:
    def __init__(self) -> None:
        self._last_good: dict[Path, str] = {}
        self._projects: dict[Path, tuple[frozenset[Path], Project, Surveyor]] = {}
        self._open: set[Path] = set()
        self._shown: dict[Path, tuple[str, list[Finding]]] = {}
        self._half_typed: set[Path] = set()
        self._is_layout_stale = False
        self._opened: dict[Path, Opened] = {}
        self.environments: Mapping[Path, str] = {}
        """The environment that the editor has selected for each folder."""

    def opened(self, path: Path) -> Opened | None:
        """Return the project of a file, as it was last checked."""
        return self._opened.get(path)

    def is_whole(self, path: Path) -> bool:
        return path not in self._half_typed

    def reload(self) -> None:
        """Read the settings and the list of files again before the next check."""
        self._is_layout_stale = True

    def take(self, texts: Mapping[Path, str]) -> Outcome | None:
        """Take the editor's texts. After an edit to one file, return a quick first answer."""
        texts = {path: normalised(text) for path, text in texts.items()}
        whole = {p: t for p, t in texts.items() if self._last_good.get(p) == t or _parses(p, t)}
        edited = [path for path, text in whole.items() if self._last_good.get(path) != text]
        self._last_good = {p: t for p, t in (self._last_good | whole).items() if p in texts}
        self._half_typed, self._open = texts.keys() - whole.keys(), set(texts)
        is_plain = len(edited) == 1 and edited[0].suffix != ".ipynb" and not self._is_layout_stale
        return self._preview(edited[0]) if is_plain and edited[0] in self._shown else None

    def _preview(self, path: Path) -> Outcome | None:
        """Add what one root finds now to the earlier findings that the edit has only moved."""
        old_text, old_findings = self._shown[path]
        change = Change.between(old_text, self._last_good[path])
        for paths, project, surveyor in self._projects.values():
            project = replace(project, buffers=dict(self._last_good))
            survey = surveyor.preview(project, path, change.first) if path in paths else None
            if survey is not None:
                found = ProjectCheck(project).report(survey).findings
                # One root cannot tell that a suppression is unused.
                fresh = [f for f in found if absolute(f.path) == path and f.effect is not None]
                merged = {
                    (f.line, f.column, f.code, f.fingerprint): f
                    for f in (*fresh, *change.carried(old_findings))
                }
                self._shown[path] = (self._last_good[path], [merged[key] for key in sorted(merged)])
                return Outcome({path: self._shown[path][1]}, is_provisional=True)
        return None

    def check(self, folders: list[Path], on_progress: Callable[[int, int], None]) -> Outcome:
        """Check the texts that were last taken."""
        is_stale, self._is_layout_stale = self._is_layout_stale, False
        if is_stale:
            self._projects = {r: (frozenset(), p, s) for r, (_, p, s) in self._projects.items()}
        by_root: dict[Path, set[Path]] = {}
        for path in self._open:
            home = max((f for f in folders if path.is_relative_to(f)), default=path.parent)
            by_root.setdefault(find_root(path, home), set()).add(path)
        outcome = Outcome({path: [] for path in self._open - self._half_typed})
        environments, outcome.problems = usable_environments(self.environments)
        buffers, checked = dict(self._last_good), dict[Path, Opened]()
        for root, paths in by_root.items():
            opened = Opened(root, frozenset(paths), buffers, environments)
            checked.update(dict.fromkeys(paths, opened))
            try:
                self._check_project(opened, on_progress, outcome)
            except UsageError as error:
                outcome.problems.append(str(error))
        self._projects = {root: kept for root, kept in self._projects.items() if root in by_root}
        self._opened = checked
        self._shown = {
            path: (self._last_good[path], found) for path, found in outcome.findings.items()
        }
        return outcome

    def _check_project(
        self, opened: Opened, on_progress: Callable[[int, int], None], outcome: Outcome
    ) -> None:
        root, paths, buffers, _ = opened
        earlier, project, surveyor = self._projects.get(root, (None, None, None))
        if project is None or surveyor is None or earlier != paths:
            found = opened.load()
            if not found:
                return
            is_same = project is not None and project.settings == found[0].settings
            project = found[0]
            surveyor = surveyor if surveyor and is_same else Surveyor(project, is_long_lived=True)
        environment = read_environment(project.root, project.settings)  # pip may have run since
        if environment and project.environment and environment.stamp == project.environment.stamp:
            environment = project.environment
        project = replace(project, buffers=buffers, environment=environment)
        self._projects[root] = (paths, project, surveyor)
        survey = surveyor.survey(project, on_progress)
        report = ProjectCheck(project).report(survey)
        outcome.sites |= verdicts_in_selected(project, survey)
        outcome.problems += [f"internal error in {failure}" for failure in report.failures]
        outcome.notices += report.notices
        for finding in report.findings:
            outcome.findings.get(absolute(finding.path), []).append(finding)
