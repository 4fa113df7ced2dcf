"""Versions of packages that are known, and torch's, which is any of the target releases."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.joins import agreed, constant_of, join_all
from dynamolint.analysis.domain.values import BOOL, RECENT_VERSION, UNKNOWN, Constant, Scalar, Value

_LAST_PATCH = 99
_PARTS = frozenset({"major", "minor", "micro", "base_version", "public", "local", "is_prerelease"})


class Builds(NamedTuple):
    """What a version may be."""

    versions: tuple[Version, ...]
    is_range: bool = False
    """They are the first and last patches of releases, and it may be any patch between."""
    is_text: bool = False
    """It is yet to be parsed."""

    def passes(self, test: Callable[[Version], bool], named: Iterable[str]) -> bool | None:
        """Return the verdict of a test that names some versions, if it is the same for all."""
        releases = {one.release[:2] for one in self.versions if self.is_range}
        # A verdict can change only at a version that is named, or at the patch after it.
        between = [
            Version(f"{one.major}.{one.minor}.{one.micro + step}")
            for one in map(parsed, named)
            if one and (one.major, one.minor) in releases
            for step in (0, 1)
        ]
        return agreed(map(test, [*self.versions, *between]))


BUILDS = Fact[Builds]("what a version is known to be")


def parsed(text: str) -> Version | None:
    """Return a version, or None if the text is not one."""
    try:
        return Version(text)
    except InvalidVersion:
        return None


def version_of(builds: Builds) -> Value:
    """Return the value for such a version."""
    return BUILDS.on(Scalar("version"), builds)


def of_releases(releases: Iterable[object]) -> Value:
    """Return the text of a version that may be any patch of these releases."""
    ends = (Version(f"{release}.{patch}") for release in releases for patch in (0, _LAST_PATCH))
    return version_of(Builds(tuple(ends), is_range=True, is_text=True))


def builds_of(value: Value) -> Builds | None:
    """Return what a version, or the text of one, is known to be."""
    if type(value) is Scalar:
        return BUILDS.of(value)
    text = constant_of(value)
    version = parsed(text) if isinstance(text, str) else None
    return Builds((version,), is_text=True) if version else None


def is_parsed(value: Value) -> bool:
    """Whether it is surely a version and no string."""
    builds = BUILDS.of(value) if type(value) is Scalar else None
    return builds is not None and not builds.is_text


def compared(test: Callable[[Any, Any], bool], left: Value, right: Value) -> Value:
    """Compare two values, of which at least one is a version."""
    first, second = builds_of(left), builds_of(right)
    is_order = test(0, 1) != test(1, 0)
    if right is RECENT_VERSION and first and is_order:
        return Constant(test(0, 1))
    if not is_order and any(
        one and type(other) is Constant and not builds_of(other)
        for one, other in ((first, right), (second, left))
    ):
        return Constant(test(0, 1))  # a placeholder such as "N/A" or None
    # Text is not ordered as versions are.
    if not first or not second or first.is_text or second.is_text:
        return BOOL
    if second.is_range:
        verdict = second.passes(lambda one: test(first.versions[0], one), map(str, first.versions))
    else:
        verdict = first.passes(lambda one: test(one, second.versions[0]), map(str, second.versions))
    return BOOL if verdict is None or (first.is_range and second.is_range) else Constant(verdict)


def part_of(builds: Builds, name: str) -> Value:
    """Return an attribute of a parsed version."""
    if builds.is_range and name in ("base_version", "public"):
        return version_of(builds._replace(is_text=True))
    if name not in _PARTS or (builds.is_range and name not in ("major", "minor")):
        return UNKNOWN
    return join_all(Constant(getattr(one, name)) for one in builds.versions)
