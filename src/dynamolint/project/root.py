"""Where a project begins."""

from pathlib import Path

from dynamolint.project.repository import is_repository

ROOT_MARKERS = frozenset({"pyproject.toml", "setup.cfg", "setup.py", ".git"})
_TEST_FOLDERS = frozenset({"test", "tests", "testing", "unittests", "unit_tests"})


def is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def is_test(path: Path, root: Path) -> bool:
    """Whether a file is one of the project's tests, by the usual names."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    is_named = path.name == "conftest.py" or path.stem.endswith("_test")
    is_named |= path.stem.startswith("test_")
    return is_named or not _TEST_FOLDERS.isdisjoint(folders)


def is_project_root(folder: Path) -> bool:
    found = {marker for marker in ROOT_MARKERS if (folder / marker).exists()}
    # Inside a package, setup.py is just a module with that name.
    return not is_package(folder) if found == {"setup.py"} else bool(found)


def outermost_root(root: Path) -> Path:
    """Return the root of the project that holds this one and all others of its repository."""
    for folder in (root, *root.parents):
        if is_project_root(folder):
            root = folder
        if is_repository(folder):
            break
    return root


def above_top_package(folder: Path) -> Path:
    while is_package(folder) and folder.parent != folder:
        folder = folder.parent
    return folder


def find_root(path: Path, working_directory: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    for candidate in (folder, *folder.parents):
        if is_project_root(candidate):
            return candidate
    if path.is_relative_to(working_directory):
        return working_directory
    return above_top_package(folder)
