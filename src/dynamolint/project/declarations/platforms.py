"""Which declarations hold together, on each platform and Python that torch runs on."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dynamolint.project.declarations.model import Declaration
from dynamolint.project.declarations.spellings import ranges_of_poetry


class _Platform(NamedTuple):
    sys_platform: str
    platform_system: str
    platform_machine: str
    os_name: str


_LINUX = _Platform("linux", "Linux", "x86_64", "posix")
_PLATFORMS = (
    _LINUX,
    _Platform("linux", "Linux", "aarch64", "posix"),
    _Platform("darwin", "Darwin", "arm64", "posix"),
    _Platform("darwin", "Darwin", "x86_64", "posix"),
    _Platform("win32", "Windows", "AMD64", "nt"),
)
_PYTHON_MINORS = range(8, 16)
_USUAL_PYTHON_MINORS = range(10, 15)
_PYTHON_PATCHES = range(26)

_Machine = tuple[_Platform, int]


def installations(
    declarations: Sequence[Declaration], python: str
) -> Iterator[tuple[Declaration, ...]]:
    """Yield each set of declarations that some machine installs. An empty set leaves torch open.

    Where nothing is declared for macOS or Windows, the project is taken not to run there. Where
    nothing is for Linux, on which most compiling is done, torch must come from somewhere else.
    """
    if not any(each.marker or each.is_conditional for each in declarations):
        yield tuple(declarations)
        return
    machines = {
        each: () if each.is_conditional else _machines(each.marker) for each in declarations
    }
    supported = _minors_in(python)
    found: dict[tuple[Declaration, ...], None] = {}
    for platform in _PLATFORMS:
        for minor in supported:
            together = tuple(each for each in machines if (platform, minor) in machines[each])
            is_usual = minor in _USUAL_PYTHON_MINORS or supported[-1] < _USUAL_PYTHON_MINORS[0]
            if together or (platform == _LINUX and is_usual):
                found[together] = None
    # What holds on none of these machines may hold on another. An extra only adds to the rest.
    for each in declarations:
        if not machines[each] and ("extra" not in each.marker or () in found):
            found[each,] = None
    yield from found


def _minors_in(python: str) -> list[int]:
    ranges = ranges_of_poetry(python) or ()
    return [
        minor
        for minor in _PYTHON_MINORS
        if any(f"3.{minor}.{patch}" in option for option in ranges for patch in _PYTHON_PATCHES)
    ] or list(_PYTHON_MINORS)


@cache
def _machines(marker: str) -> tuple[_Machine, ...]:
    """Return the machines on which a marker holds: none, if it cannot be evaluated."""
    from packaging.markers import Marker  # a slow import

    machines = [(platform, minor) for platform in _PLATFORMS for minor in _PYTHON_MINORS]
    if not marker:
        return tuple(machines)
    try:
        parsed = Marker(marker)
        return tuple(machine for machine in machines if parsed.evaluate(_variables(*machine)))
    except (ValueError, KeyError):
        return ()


def _variables(platform: _Platform, minor: int) -> dict[str, str]:
    """Name every variable, so that the machine on which dynamolint runs changes nothing."""
    version = f"3.{minor}.{_PYTHON_PATCHES[-1]}"
    return {
        **platform._asdict(),
        "python_version": f"3.{minor}",
        "python_full_version": version,
        "implementation_version": version,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "platform_release": "0",
        "platform_version": "",
        "extra": "",
    }
