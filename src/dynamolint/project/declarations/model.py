"""What the readers find: declarations of torch, and the lists and locks that hold them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from pathlib import Path

from packaging.specifiers import SpecifierSet


@dataclass(frozen=True)
class Declaration:
    path: Path
    text: str
    ranges: tuple[SpecifierSet, ...] | None
    """A release in any one of them will do. None if the text was not understood."""
    marker: str = ""
    is_conditional: bool = False
    """It depends on a test that cannot be evaluated, such as an `if` in setup.py."""


class Role(IntEnum):
    """What a list of requirements is for. The lower, the more it says about the target."""

    MAIN = auto()
    GROUP = auto()
    """Installed on top of the main list, in the normal course."""
    BUILD = auto()
    """A file that chooses a build of torch, such as requirements-cuda.txt."""
    VARIANT = auto()
    """A file with any other name, which may be another way to install the project."""
    DEVELOPMENT = auto()
    EXTRA = auto()
    TOOLING = auto()
    """For the docs or a linter, which do not run the project."""


@dataclass(frozen=True)
class RequirementList:
    """Requirements that are installed together. Only those of torch are kept, if there are any."""

    role: Role
    declarations: tuple[Declaration, ...]

    @classmethod
    def of(cls, role: Role, found: Iterable[Declaration | None]) -> "RequirementList":
        return cls(role, tuple(filter(None, found)))


@dataclass(frozen=True)
class Locked:
    declaration: Declaration
    is_required: bool | None
    """False if only an extra or a group brings it in, and None if the lock does not say."""


_NEUTRAL = r"requirements?|reqs|conda|env|environment|lock|locked|frozen|freeze|pinned|pip"
_MAIN = re.compile(rf"{_NEUTRAL}|base|common|core|default|install|main|prod|production|run|runtime")
# The first that matches any word of a name decides.
_ROLE_WORDS = {
    Role.TOOLING: r"docs?|documentation|sphinx|mkdocs|rtd|readthedocs|lint\w*|format\w*|style"
    r"|quality|typing|types|typecheck\w*|mypy|pyright|ruff|flake8|build|release|publish",
    Role.DEVELOPMENT: r"dev|devel|develop\w*|tests?|testing|pytest|tox|ci|coverage",
    Role.EXTRA: r"extras?|optional|examples?|demos?|tutorials?|bench\w*|constraints?",
    Role.BUILD: r"(py)?torch\d*|[cg]pu|cu(da)?\d*|rocm\d*|linux|ml|train|training",
}


def role_of_file(name: str) -> Role:
    """Tell the role from a name without its suffix, such as `requirements/docs`."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    for role, pattern in _ROLE_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return role
    return Role.MAIN if all(map(_MAIN.fullmatch, words)) else Role.VARIANT


def role_of_group(name: str, *, is_installed: bool) -> Role:
    """`is_installed` says that the tool installs the group without being asked."""
    role = role_of_file(name)
    if role in (Role.MAIN, Role.BUILD) or (role is Role.VARIANT and is_installed):
        return Role.GROUP
    return Role.EXTRA if role is Role.VARIANT else role


def role_of_extra(name: str) -> Role:
    return Role.TOOLING if role_of_file(name) is Role.TOOLING else Role.EXTRA
