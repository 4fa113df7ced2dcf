"""Paths as CI services want them: from the repository's root, wherever the tool runs."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from dynamolint.engine.report import Finding, Report, Step, file_of, is_in_library
from dynamolint.project.project import absolute
from dynamolint.project.repository import repository_of


def from_repository_root(report: Report) -> Report:
    """Return the report with the paths of its findings and their traces changed, and re-sorted."""
    here = repository_of(Path.cwd())
    root_of, seen_from = cache(_root_of), cache(_seen_from)

    def moved_step(step: Step, root: Path) -> Step:
        file = seen_from(root, file_of(step))
        return replace(step, _file=file) if is_in_library(step) else replace(step, path=file)

    def moved(finding: Finding) -> Finding:
        root = root_of(finding.path, here)
        if root is None:
            return finding
        trace = tuple(moved_step(step, root) for step in finding.trace)
        return replace(finding, path=seen_from(root, finding.path), trace=trace)

    findings = sorted(map(moved, report.findings), key=lambda finding: finding.path)
    return replace(report, findings=tuple(findings))


def _spellings(path: str) -> tuple[Path, Path]:
    """The working directory has its links resolved, but a named path, such as `$PWD`, has not."""
    named = absolute(path)
    return named, Path(os.path.realpath(named.parent), named.name)


def _root_of(path: str, here: Path | None) -> Path | None:
    """The repository that the tool runs in comes first, as it may hold submodules."""
    named, real = _spellings(path)
    if here is not None and (named.is_relative_to(here) or real.is_relative_to(here)):
        return here
    return repository_of(real.parent) or repository_of(named.parent) or here


def _seen_from(root: Path, path: str) -> str:
    named, real = _spellings(path)
    file = real if real.is_relative_to(root) and not named.is_relative_to(root) else named
    try:
        return Path(os.path.relpath(file, root)).as_posix()
    except ValueError:  # it is on another drive
        return file.as_posix()
