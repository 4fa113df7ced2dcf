"""The torch releases that a project's declarations add up to."""

import operator
import os
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product
from pathlib import Path

from packaging.specifiers import SpecifierSet

from dynamolint.project.declarations.finding import Declared, read_declared
from dynamolint.project.declarations.model import Declaration, Role
from dynamolint.project.declarations.platforms import installations
from dynamolint.project.project import shown_path
from dynamolint.project.releases import (
    OLDEST_BY_DEFAULT,
    Release,
    Target,
    admitted,
    default_target,
    describe_releases,
)

_Installation = tuple[Declaration, ...]
"""Declarations that all hold on some machine."""

_ADVICE = "set `torch-version` to name the releases"


def declared_target(root: Path, newest: Release) -> Target:
    """Return every release that the project may run on. docs/releases.md has the rules."""
    declared = read_declared(root)
    leading = _leading_role(declared)
    # A file for development is a side file only if there is something beside it.
    has_main = any(each.role is Role.MAIN for each in declared.lists)
    narrows = leading <= (Role.BUILD if has_main else Role.DEVELOPMENT)
    widening = {Role.BUILD, Role.VARIANT}
    if leading is not Role.MAIN:
        widening |= {Role.GROUP, Role.EXTRA} if narrows else set(Role) - {Role.TOOLING}

    union = _Union(newest, declared.notices)
    locked = [each.declaration for each in declared.locked]
    core = _installations(declared, {leading})
    for installation in union.add_locked(locked, core) if locked else core:
        union.add(installation)
    for installation in _installations(declared, widening - {leading}):
        union.add(installation)
    if not narrows:
        union.add(())
    for each in declared.lists:
        if each.role is not Role.TOOLING and not (locked and each.role is leading):
            union.note_unreadable(each.declarations)
    return union.target(root)


def _leading_role(declared: Declared) -> Role:
    """Return the role of the lists that say most about torch. A lock stands in for those."""
    roles = [each.role for each in declared.lists if each.declarations]
    required = {each.is_required for each in declared.locked}
    if True in required or (None in required and not roles):
        return Role.MAIN
    return min([*roles, Role.EXTRA])


def _installations(declared: Declared, roles: set[Role]) -> list[_Installation]:
    lists = [each.declarations for each in declared.lists if each.role in roles]
    if Role.MAIN in roles:  # all main lists describe the same installation
        lists = [tuple(dict.fromkeys(found for each in lists for found in each))]
    return [found for each in lists if each for found in installations(each, declared.python)]


class _Union:
    """The releases of all installations that were added, and where they came from."""

    def __init__(self, newest: Release, notices: Iterable[str]) -> None:
        self._newest = newest
        self._notices = list(notices)
        self._releases: set[Release] = set()
        self._paths: list[Path] = []
        self._is_open = False

    def add(self, installation: _Installation) -> None:
        releases = self._admitted(installation)
        if releases:
            self._add_releases(releases, installation)
        elif len(installation) == 1:
            self._notices.append(
                f"{_quoted(installation)} admits no release that has torch.compile; {_ADVICE}"
            )
        else:
            possible = tuple(each for each in installation if self._admitted([each]))
            if len(possible) > 1 and not self._admitted(possible):
                self._notices.append(
                    f"{_quoted(possible)} contradict each other, so each counts; {_ADVICE}"
                )
            for each in installation:
                self.add((each,))

    def _add_releases(self, releases: set[Release], installation: _Installation) -> None:
        bounds = [
            bound for each in installation for option in each.ranges or () for bound in option
        ]
        is_unbounded = all(bound.operator in (">", ">=", "!=") for bound in bounds)
        if is_unbounded and min(releases) < OLDEST_BY_DEFAULT:
            self._is_open = True
            releases = {release for release in releases if release >= OLDEST_BY_DEFAULT}
        else:
            self._paths += [each.path for each in installation if any(each.ranges or ())]
        self._releases |= releases

    def add_locked(
        self, locked: Sequence[Declaration], declared: Sequence[_Installation]
    ) -> list[_Installation]:
        """Add what is locked, and return the installations that it does not satisfy."""
        self.note_unreadable(locked)
        for each in locked:
            self.add((each,))
        releases = {release for each in locked for release in self._admitted([each])}
        unmet = [each for each in declared if each and releases.isdisjoint(self._admitted(each))]
        if unmet and releases:
            self._notices.append(
                f"{shown_path(locked[0].path)} holds torch {describe_releases(sorted(releases))}, "
                f"which does not satisfy {_quoted(unmet[0])}, so both count; update the lock"
            )
        return unmet

    def note_unreadable(self, declarations: Iterable[Declaration]) -> None:
        self._notices += [
            f"cannot tell the torch release from {_quoted([each])}; {_ADVICE}"
            for each in declarations
            if each.ranges is None
        ]

    def _admitted(self, together: Sequence[Declaration]) -> set[Release]:
        choices = product(*dict.fromkeys(each.ranges for each in together if each.ranges))
        ranges = (reduce(operator.and_, choice, SpecifierSet()) for choice in choices)
        return {release for each in ranges for release in admitted(each, self._newest)}

    def target(self, root: Path) -> Target:
        default = default_target(self._newest)
        is_default = self._is_open or not self._releases
        releases = self._releases or set(default.releases)
        names = [Path(os.path.relpath(path, root)).as_posix() for path in self._paths]
        if is_default:
            names = [default.origin, *(() if releases <= set(default.releases) else names)]
        return Target(
            releases=tuple(sorted(releases)),
            origin=" and ".join(dict.fromkeys(names)),
            is_default=is_default,
            notices=tuple(dict.fromkeys(self._notices)),
        )


def _quoted(declarations: Iterable[Declaration]) -> str:
    return " and ".join(f"`{each.text}` in {shown_path(each.path)}" for each in declarations)
