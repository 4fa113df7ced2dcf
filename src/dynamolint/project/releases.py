"""Torch releases, and which of them a run is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from dynamolint.project.errors import UsageError, unknown_choice

_VERSION = re.compile(r"v?(\d+)\.(\d+)(?:[.+a-z][\w.+*]*)?")
_PATCHES_TRIED = range(10)


class Release(NamedTuple):
    major: int
    minor: int

    @classmethod
    @cache
    def parse(cls, version: str) -> "Release":
        """Read `2.7`, `2.7.1+cu126` or the nightly `2.13.0a0`."""
        match = _VERSION.fullmatch(version)
        if match is None:
            raise ValueError(version)
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


OLDEST_BY_DEFAULT = Release(2, 7)


@dataclass(frozen=True)
class Target:
    releases: tuple[Release, ...]
    origin: str
    is_default: bool = False
    """Nobody named the releases, so what harms only older ones is still shown."""
    notices: tuple[str, ...] = ()
    """What the project declares that could not be used as it stands."""


def default_target(newest: Release) -> Target:
    releases = tuple(release for release in up_to(newest) if release >= OLDEST_BY_DEFAULT)
    return Target(releases, "the default", is_default=True)


def named_target(text: str, newest: Release, origin: str) -> Target:
    """Read the value of `--torch-version`."""
    text = text.strip()
    if text == "all":
        return Target(up_to(newest), origin)
    if text == "installed":
        text, origin = _installed_version(), "the installed torch"
    if _VERSION.fullmatch(text):
        release = Release.parse(text)
        if release.major == newest.major:
            return Target((release,), origin)
        closest = min(max(release, up_to(newest)[0]), newest)
        raise UsageError(f"unknown torch release `{text}`; did you mean `{closest}`?")
    try:
        releases = admitted(SpecifierSet(text), newest) if text else ()
    except InvalidSpecifier:
        releases = ()
    if not releases:
        raise unknown_choice("torch release", text, ["all", "installed", *map(str, up_to(newest))])
    return Target(releases, origin)


def up_to(newest: Release) -> tuple[Release, ...]:
    return tuple(Release(newest.major, minor) for minor in range(newest.minor + 1))


def admitted(specifiers: SpecifierSet, newest: Release) -> tuple[Release, ...]:
    """Return the releases in a range. One newer than all known counts only if it is alone."""
    versions = [s for s in specifiers if _VERSION.fullmatch(s.version)]
    named = sorted(Release.parse(s.version) for s in versions)
    # A pin may name a local or nightly build, which no plain version would match.
    pins = [s for s in versions if s.operator in ("==", "===")]
    bounds = [s for s in specifiers if s not in pins]
    nightlies = [s.version for s in versions if s.prereleases and s.operator != "==="]

    def is_admitted(release: Release) -> bool:
        builds = [f"{release}.{patch}" for patch in _PATCHES_TRIED]
        builds += [version for version in nightlies if Release.parse(version) == release]
        return (
            release.major == newest.major
            and all(Release.parse(pin.version) == release for pin in pins)
            and any(all(s.contains(build, prereleases=True) for s in bounds) for build in builds)
        )

    return tuple(filter(is_admitted, up_to(newest))) or tuple(filter(is_admitted, named))[:1]


def describe_releases(releases: Sequence[Release]) -> str:
    """Write sorted releases as ranges: `2.0-2.4, 2.7`."""
    runs: list[list[Release]] = []
    for release in releases:
        if runs and runs[-1][-1] == (release.major, release.minor - 1):
            runs[-1].append(release)
        else:
            runs.append([release])
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _installed_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("torch")
    except metadata.PackageNotFoundError:
        raise UsageError(
            "the torch version is `installed`, but torch is not installed beside dynamolint; "
            "name its environment with --environment, or the release, as in `--torch-version 2.13`"
        ) from None
