"""The projects of the corpus, and getting their pinned source."""

import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packages import HOME, installed
from recorded_breaks import read_recording

DEFAULT_CPU_LIMIT = 300
# The model files are linted in one run, and are followed into all of their libraries.
LIBRARIES_CPU_LIMIT = 1800


@dataclass(frozen=True, kw_only=True)
class Repository:
    name: str
    url: str
    commit: str
    arguments: tuple[str, ...] = ()
    is_quick: bool = False
    cpu_limit: int = DEFAULT_CPU_LIMIT

    @property
    def pins(self) -> tuple[str, ...]:
        return (self.commit,)

    def source(self) -> Path:
        """Return a checkout of the pinned commit, and clone it if there is none."""
        folder = HOME / "repositories" / self.name
        if not folder.exists():
            self._clone(folder)
        head = ["git", "-C", folder, "rev-parse", "HEAD"]
        if subprocess.run(head, capture_output=True, text=True).stdout.strip() != self.commit:
            sys.exit(f"{folder} is not at {self.commit}: delete it, and it is cloned again")
        return folder

    def _clone(self, folder: Path) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted clone must not pass for a checkout.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (clone := Path(scratch, self.name)).mkdir()
            fetch = ["fetch", "-q", "--depth", "1", self.url, self.commit]
            for step in (["init", "-q"], fetch, ["checkout", "-q", "--detach", self.commit]):
                if subprocess.run(["git", "-C", clone, *step]).returncode:
                    sys.exit(f"cannot clone {self.url} at {self.commit} into {folder}")
            clone.rename(folder)


@dataclass(frozen=True, kw_only=True)
class Libraries:
    name: str
    pins: tuple[str, ...]
    arguments: tuple[str, ...]
    is_quick: bool = False
    cpu_limit: int = LIBRARIES_CPU_LIMIT

    def source(self) -> Path:
        return installed(self.name, *self.pins)


Project = Repository | Libraries


def model_files() -> Libraries:
    """Return the files of the pinned libraries that have recorded verdicts, as one project."""
    recording = read_recording()
    arguments = (*_fixed_settings(recording.torch, "modules"), *recording.files)
    return Libraries(name="models", pins=recording.packages, arguments=arguments)


def all_projects() -> list[Project]:
    listed = tomllib.loads(Path(__file__).with_name("corpus.toml").read_text("utf-8"))
    repositories = [
        Repository(
            name=name,
            url=f"https://github.com/{entry['repository']}",
            commit=entry["commit"],
            arguments=_fixed_settings("2.13", entry["scope"]) if "scope" in entry else (),
            is_quick=entry.get("quick", False),
            cpu_limit=entry.get("cpu-limit", DEFAULT_CPU_LIMIT),
        )
        for name, entry in listed.items()
    ]
    return [*repositories, model_files()]


def _fixed_settings(release: str, scope: str) -> tuple[str, ...]:
    return ("--isolated", "--torch-version", release, "--scope", scope)
