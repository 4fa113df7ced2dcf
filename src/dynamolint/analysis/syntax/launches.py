"""What a project's scripts and config files tell `accelerate launch` to compile with."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dynamolint.analysis.syntax.configs import Configs
from dynamolint.analysis.syntax.outlines import Outline
from dynamolint.project.data_files import SCRIPTS, YAML
from dynamolint.project.project import Project

ACCELERATOR = "Accelerator"

_BACKEND = re.compile(
    r"^[^#\n]*?(?:dynamo[_-]backend|ACCELERATE_DYNAMO_BACKEND)"
    r"""["'\] \t]*[:=, \t]["' \t]*([$\w]+)""",
    re.MULTILINE,
)
_PROGRAM = re.compile(r"(\w+)\.py\b")
_LAUNCHER_KEYS = ("compute_environment", "dynamo_config", "distributed_type")


class Launch(NamedTuple):
    """One file that chooses a Dynamo backend."""

    backends: frozenset[str]
    """In lower case. One that a shell variable holds begins with `$`."""
    programs: frozenset[str]
    """The stems of the Python files that it runs, or none if it may run any."""


def backends_in(text: str) -> frozenset[str]:
    """Return the backends that a text gives Accelerate by an option or by the environment."""
    found = _BACKEND.findall(text) if "dynamo" in text or "DYNAMO" in text else ()
    return frozenset(map(str.lower, found)) - {"no", "null", "none"}


def launches(configs: Configs) -> list[Launch]:
    """Return those of the project that compile."""
    found = (_launch(path, configs.text(path)) for path in configs.listed(YAML + SCRIPTS))
    return [launch for launch in found if launch and launch.backends]


def launched_files(project: Project, outlines: Mapping[Path, Outline]) -> list[Path]:
    """Return the files whose accelerators a launcher may make compile. Most projects have none."""
    users = [path for path, outline in outlines.items() if "accelerate" in outline.imported]
    return users if users and launches(Configs(project)) else []


def _launch(path: Path, text: str) -> Launch | None:
    if path.suffix in YAML:
        is_launchers = any(key in text for key in _LAUNCHER_KEYS)
        return Launch(backends_in(text), frozenset()) if is_launchers else None
    if "accelerate" not in text.lower():
        return None
    return Launch(backends_in(text), frozenset(_PROGRAM.findall(text)))
