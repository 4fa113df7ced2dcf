"""Checking an earlier revision of the projects, in a snapshot of it."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dynamolint.engine.report import Report
from dynamolint.project.environments.environment import Environment
from dynamolint.project.errors import UnreadableSourceError, UsageError
from dynamolint.project.project import Project, absolute, load_projects
from dynamolint.project.root import find_root, is_project_root
from dynamolint.project.settings import Settings, read_settings
from dynamolint.project.snapshots import Snapshot

Check = Callable[[list[Project]], Report]


class Past:
    """The past of some projects.

    The settings that describe the program, such as its torch releases, are those that it had. Those
    that say how to look at it are the present ones, so that a new rule finds nothing new.
    """

    def __init__(
        self, present: Sequence[Project], snapshot: Snapshot, torch_version: str | None
    ) -> None:
        self._present = [project for project in present if project.selected]
        self._snapshot, self._torch_version = snapshot, torch_version
        self.projects: list[Project] = []
        self.refusal: str | None = None
        """Why its own settings could not be used."""

    def checked(self, check: Check) -> Report:
        try:
            return check(self._open(self._as_it_was))
        except UsageError as error:
            self.refusal = str(error).replace(f"{self._snapshot.folder}{os.sep}", "")
        try:
            return check(self._open(self._as_it_is))
        except UsageError:  # an entry point is younger than the revision
            return check(self._open(lambda root: replace(self._as_it_is(root), entry_points=())))

    def _counterpart(self, root: Path) -> Project:
        """Return the present project with this root, or else the nearest around it, or any."""
        by_root = {self._snapshot.then(project.root): project for project in self._present}
        around = (by_root[folder] for folder in (root, *root.parents) if folder in by_root)
        return next(around, self._present[0])

    def _as_it_is(self, root: Path) -> Settings:
        project = self._counterpart(root)
        settings, environment = project.settings, project.settings.environment
        if environment is not None:
            environment = str(absolute(project.root / os.path.expanduser(environment)))  # noqa: PTH111 (it never raises)
        return replace(
            settings,
            select=(),
            ignore=(),
            per_file_ignores={},
            baseline=None,
            exclude=settings.exclude if self._snapshot.then(project.root) == root else (),
            environment=environment,
            search_paths=self._folders(project.search_paths),
        )

    def _as_it_was(self, root: Path) -> Settings:
        settings = self._as_it_is(root)
        if self._present[0].is_isolated:
            return settings
        own, home = read_settings(root), self._snapshot.now(root)
        own_paths = (absolute(home / os.path.expanduser(path)) for path in own.search_paths)  # noqa: PTH111
        is_same = self._snapshot.then(self._counterpart(root).root) == root
        return replace(
            settings,
            torch_version=self._torch_version or own.torch_version,
            entry_points=own.entry_points,
            compile_functions=own.compile_functions,
            exclude=settings.exclude if is_same else own.exclude,
            search_paths=(*settings.search_paths, *self._folders(list(own_paths))),
        )

    def _folders(self, paths: Sequence[Path]) -> tuple[str, ...]:
        return tuple(str(folder) for folder in map(self._snapshot.then, paths) if folder.is_dir())

    def _open(self, settings_of: Callable[[Path], Settings]) -> list[Project]:
        snapshot, first = self._snapshot, self._present[0]
        projects = load_projects(
            dict.fromkeys(self._paths()),
            {},
            isolated=first.is_isolated,
            uses_cache=False,
            fallback_root=self._folder_for(first.root) if first.is_isolated else snapshot.folder,
            settings_of=settings_of,
        )
        selected = {os.path.realpath(file) for one in self._present for file in one.selected}
        for project in projects:
            project.environment = project.environment and self._in_the_past(project.environment)
            is_departed = partial(self._may_have_moved, project)
            project.selected = {
                file
                for file in project.files
                if str(snapshot.now(file)) in selected or is_departed(file)
            }
        self.projects = projects
        return projects

    def _folder_for(self, root: Path) -> Path:
        """A project that was not there may have had another name, anywhere above."""
        folder = self._snapshot.then(root)
        return next(filter(os.path.isdir, (folder, *folder.parents)))

    def _paths(self) -> Iterator[Path]:
        for project in self._present:
            yield self._folder_for(project.root)
            for path in map(self._snapshot.then, project.named):  # hidden files are not listed
                if path.is_relative_to(self._snapshot.folder) and os.path.lexists(path):
                    yield path

    def _may_have_moved(self, project: Project, file: Path) -> bool:
        """Whether code can have gone from a file that is not being checked to one that is."""
        path = self._snapshot.now(file)
        roots = {one.root.resolve(): one for one in self._present}
        owner = self._present[0] if project.is_isolated else roots.get(find_root(path, path.parent))
        if owner is None:
            return not is_project_root(self._snapshot.now(project.root))
        try:
            return file.suffix == ".ipynb" or project.text(file) != owner.text(path)
        except UnreadableSourceError:
            return True

    def _in_the_past(self, environment: Environment) -> Environment:
        """An editable install of the repository's own code leads to the code as it was."""

        def moved(path: Path) -> Path:
            is_installed = environment.holds(path, self._present[0].root)
            return path if is_installed else self._snapshot.then(path)

        return replace(
            environment,
            folders=list(map(moved, environment.folders)),
            mapped={name: moved(path) for name, path in environment.mapped.items()},
        )
