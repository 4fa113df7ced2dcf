"""A project as an editor has it open, in terms that another process can load it from."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.environments.layout import locate
from dynamolint.project.errors import UsageError
from dynamolint.project.project import Project, absolute, load_projects
from dynamolint.project.settings import Settings, read_settings


class Opened(NamedTuple):
    root: Path
    paths: frozenset[Path]
    buffers: Mapping[Path, str]
    environments: Mapping[Path, str]
    """The environment that the editor has selected for each folder."""

    def load(self) -> list[Project]:
        present = sorted(path for path in self.paths if path in self.buffers or path.exists())
        # One process: forking a server that has threads is not safe.
        return load_projects(
            present,
            {"jobs": 1},
            buffers=self.buffers,
            fallback_root=self.root,
            settings_of=self._settings_of,
        )

    def _settings_of(self, root: Path) -> Settings:
        """The project's own environment comes first, and then that of the nearest folder."""
        settings = read_settings(root)
        # An editor may have opened only a part of the project.
        around = [
            folder for path in (root, *sorted(self.paths)) for folder in (path, *path.parents)
        ]
        folders = [folder for folder in around if folder in self.environments]
        if settings.environment is not None or not folders:
            return settings
        return replace(settings, environment=self.environments[folders[0]])


def usable_environments(selected: Mapping[Path, str]) -> tuple[dict[Path, str], list[str]]:
    """Also say what is wrong with the others. The user did not name them, so checks go on."""
    usable, problems = {}, []
    for folder, name in selected.items():
        path = absolute(folder / name)
        try:
            locate(path)
            usable[folder] = str(path)
        except UsageError as error:
            problems.append(f"the editor's Python environment is not read: {error}")
    return usable, list(dict.fromkeys(problems))
