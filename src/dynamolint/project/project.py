"""The projects that a list of paths belongs to."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

from dynamolint.project.data_files import SUFFIXES
from dynamolint.project.environments.environment import Environment
from dynamolint.project.errors import UsageError, nearest
from dynamolint.project.files import Listing, list_files
from dynamolint.project.patterns import Patterns
from dynamolint.project.releases import Release
from dynamolint.project.repository import is_repository
from dynamolint.project.root import find_root, outermost_root
from dynamolint.project.settings import Settings, read_settings
from dynamolint.project.text import decode, normalised, read_text
from dynamolint.project.written import Notebooks


@dataclass
class Project:
    root: Path
    settings: Settings
    files: list[Path]
    """All of its files. They are analysed together, whichever were named."""
    nested: list[Path]
    """The roots of other projects inside it. Their code is followed as third-party code is."""
    search_paths: list[Path]
    is_isolated: bool = False
    """No configuration was read for it."""
    uses_cache: bool = True
    siblings: list[Path] = field(default_factory=list)
    """The roots of the other projects of its repository, which it may import."""
    holders: list[Path] = field(default_factory=list)
    """The roots of the projects that it is nested in."""
    named: list[Path] = field(default_factory=list)
    selected: set[Path] = field(default_factory=set)
    """The files to report on."""
    unreadable_folders: dict[Path, str] = field(default_factory=dict)
    git_refusals: dict[Path, str] = field(default_factory=dict)
    buffers: Mapping[Path, bytes | str] = field(default_factory=dict)
    """Contents that stand in for what is on disk."""
    environment: Environment | None = None
    releases: tuple[Release, ...] = ()
    """The target releases. They are set only with an environment, as code may then ask for them."""

    @cached_property
    def compile_words(self) -> frozenset[str]:
        declared = (name.rpartition(".")[2] for name in self.settings.compile_functions)
        return frozenset({"compile", *declared})

    @cached_property
    def notebooks(self) -> Notebooks:
        return Notebooks(self.files, self.buffers)

    @cached_property
    def modules(self) -> list[Path]:
        """All that is analysed: its files, and the modules that its notebooks write."""
        return [*self.files, *self.notebooks.written]

    @cached_property
    def data_files(self) -> list[Path]:
        """Its config files and shell scripts. They are listed only if a walk asks."""
        excluded, split = Patterns(self.root, self.settings.exclude), not self.is_isolated
        return list_files(
            self.root, excluded, is_root=True, split_projects=split, suffixes=SUFFIXES
        ).files

    def selected_modules(self) -> set[Path]:
        written = self.notebooks.written.items()
        return self.selected | {module for module, notebook in written if notebook in self.selected}

    def is_installed(self, path: Path) -> bool:
        """Whether a file belongs to a package that is installed in its environment."""
        return self.environment is not None and self.environment.holds(path, self.root)

    @property
    def has_libraries(self) -> bool:
        return bool(self.search_paths or self.environment)

    def library_path(self, path: Path) -> Path | None:
        """Return a library's file from the package's name on, and None for any other file."""
        if not self.has_libraries or path in self._own:
            return None
        homes = [home for home in self.search_paths if path.is_relative_to(home)]
        is_near = any(map(path.is_relative_to, (self.root, *self.siblings)))
        if homes:
            return path.relative_to(max(homes, key=lambda home: len(home.parts)))
        if self.environment is None or (is_near and not self.is_installed(path)):
            return None
        return self.environment.path_in_package(path)

    @cached_property
    def _own(self) -> frozenset[Path]:
        return frozenset(self.modules)

    def file_of(self, module: Path) -> Path:
        return self.notebooks.written.get(module, module)

    def text(self, path: Path) -> str:
        if self.notebooks.home_of(path):
            return self.notebooks.text(path)
        buffer = self.buffers.get(path)
        if isinstance(buffer, str):
            return normalised(buffer)
        return read_text(path) if buffer is None else decode(buffer)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Make a path absolute but keep its links, so that findings name it as the user did."""
    return Path(os.path.normpath(Path(path).absolute()))


def load_projects(
    paths: Iterable[str | os.PathLike[str]],
    overrides: Mapping[str, object],
    *,
    isolated: bool = False,
    uses_cache: bool = True,
    fallback_root: Path | None = None,
    buffers: Mapping[Path, bytes | str] | None = None,
    settings_of: Callable[[Path], Settings] | None = None,
) -> list[Project]:
    buffers = buffers or {}
    working_directory = fallback_root or Path.cwd()
    settings_of = settings_of or ((lambda root: Settings()) if isolated else read_settings)
    projects: dict[Path, Project] = {}
    pending = [_existing(path, buffers) for path in paths]
    while pending:
        path = pending.pop(0)
        root = working_directory if isolated else find_root(path, working_directory)
        if root not in projects:
            settings = settings_of(root).updated(overrides)
            projects[root] = _open(root, settings, isolated)
            projects[root].buffers, projects[root].uses_cache = buffers, uses_cache
        pending += _select(projects[root], path, isolated)
    if not isolated:
        _introduce_siblings(projects)
    return list(projects.values())


def _introduce_siblings(projects: Mapping[Path, Project]) -> None:
    @cache
    def family(root: Path) -> list[Path]:
        if root in projects:
            nested = projects[root].nested
        else:
            nested = _list(root, root, Settings(), isolated=False).nested_projects
        return [root, *(member for inner in nested for member in family(inner))]

    # A folder without a marker is a project only while it is being checked.
    holders = {inner: root for root, project in projects.items() for inner in project.nested}
    for root, project in projects.items():
        top = outermost_root(root)
        top = top if is_repository(top) else holders.get(top, top)
        project.siblings = sorted({*family(top), *family(root)} - {root})
        project.holders = [one for one in root.parents if one in (*project.siblings, *projects)]


def files_around(project: Project) -> Iterator[Path]:
    """Yield the files of the projects that this one is nested in."""
    for root in project.holders:
        yield from _list(root, root, Settings(), isolated=False).files


def shown_path(path: str | Path) -> str:
    """Return a path as findings give it: from the working directory, with forward slashes."""
    return _seen_from(os.getcwd(), path)  # noqa: PTH109 (a string is quicker to make and to hash)


@lru_cache(maxsize=4096)
def _seen_from(folder: str, path: str | Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # it is on another drive
        return Path(path).as_posix()


def _existing(given: str | os.PathLike[str], buffers: Mapping[Path, bytes | str]) -> Path:
    path = absolute(given)
    if path in buffers or os.path.lexists(path):
        return path
    missing = Path(given)
    while not os.path.lexists(missing.parent):
        missing = missing.parent
    sibling = nearest(missing.name, (entry.name for entry in missing.parent.glob("[!.]*")))
    hint = f"; did you mean `{missing.with_name(sibling)}`?" if sibling else ""
    raise UsageError(f"no such file or folder: `{given}`{hint}")


def read_environment(root: Path, settings: Settings) -> Environment | None:
    """Return the present state of the environment that the settings name."""
    if settings.environment is None:
        return None
    return Environment.at(absolute(root / os.path.expanduser(settings.environment)), root)  # noqa: PTH111 (it never raises)


def _open(root: Path, settings: Settings, isolated: bool) -> Project:
    search_paths = [absolute(root / Path(folder).expanduser()) for folder in settings.search_paths]
    for folder in search_paths:
        if not folder.is_dir():
            raise UsageError(f"`search-paths` names `{folder}`, which is not a folder")
    listing = _list(root, root, settings, isolated)
    third_party = [folder for folder in search_paths if root in folder.parents]
    files = listing.files
    if third_party:
        files = [file for file in files if not any(map(file.is_relative_to, third_party))]
    project = Project(root, settings, files, listing.nested_projects, search_paths, isolated)
    if environment := read_environment(root, settings):
        project.environment = environment
        project.files = [file for file in files if not project.is_installed(file)]
        project.nested = [folder for folder in project.nested if not project.is_installed(folder)]
    project.unreadable_folders = listing.unreadable_folders
    project.git_refusals = listing.git_refusals
    return project


def _list(top: Path, root: Path, settings: Settings, isolated: bool) -> Listing:
    excluded = Patterns(root, settings.exclude)
    return list_files(top, excluded, is_root=top == root, split_projects=not isolated)


def _select(project: Project, path: Path, isolated: bool) -> list[Path]:
    """Select the files at or below `path`, and return the roots of the projects nested there."""
    prefix = str(path / "_")[:-1]  # comparing text is many times faster than comparing paths
    inside = [file for file in project.files if f"{file}{os.sep}".startswith(prefix)]
    nested = [folder for folder in project.nested if folder.is_relative_to(path)]
    excluded = Patterns(project.root, project.settings.exclude)
    if not inside and not nested and not excluded.match(path, is_folder=path.is_dir()):
        # What the walk passes over, such as an ignored folder, is checked when it is named.
        listing = Listing([path])
        if path.is_dir():
            listing = _list(path, project.root, project.settings, isolated)
        inside = [file for file in listing.files if not project.is_installed(file)]
        nested = [folder for folder in listing.nested_projects if not project.is_installed(folder)]
        project.files = sorted([*project.files, *inside])
        project.unreadable_folders |= listing.unreadable_folders
    project.named.append(path)
    project.selected.update(inside)
    return nested
