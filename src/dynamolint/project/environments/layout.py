"""Where an environment keeps its packages."""

import os
import re
from pathlib import Path

from dynamolint.project.errors import UsageError

_EXECUTABLE = re.compile(r"(?:python|pypy)(\d+\.\d+)?\w*(?:\.exe)?", re.IGNORECASE)
_VERSION = re.compile(r"(\d+)\.(\d+)")
MODULE_FILES = (".py", ".pyc", ".so", ".pyd")
_POSIX_SITES = ("{lib}/py*/site-packages", "local/{lib}/py*/dist-packages")
_OTHER_SITES = ("Lib/site-packages", "lib/python3/dist-packages")


def text_of(path: Path) -> str:
    """Return a small file's text. Python starts in spite of a broken one, so that is empty."""
    try:
        return path.read_text("utf-8-sig", "surrogateescape") if os.path.isfile(path) else ""  # noqa: PTH113 (it never raises)
    except OSError:
        return ""


def names_in(folder: Path) -> list[str]:
    """Return the sorted names in a folder, or none if it cannot be listed."""
    try:
        return sorted(entry.name for entry in folder.iterdir())
    except (OSError, ValueError):
        return []


def modules_in(folder: Path) -> set[str]:
    """Return the names that may be imported from a folder, with or without source."""
    names = (name for name in names_in(folder) if name.endswith(MODULE_FILES) or "." not in name)
    return {name.partition(".")[0] for name in names} - {"__pycache__"}


def is_in_a_site(file: str) -> bool:
    """Whether an installer owns a file, in any environment and whichever link leads to it."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(os.path.realpath(file)).parts)


def locate(path: Path) -> tuple[Path, list[Path]]:
    """Return the folder and the `site-packages` of the environment, or interpreter, at a path."""
    try:
        prefix, version = _prefix_of(path)
        config = _config_of(prefix)
        version = version or config.get("version") or config.get("version_info", "")
        sites = _sites_in(prefix, version)
        if not sites:
            raise UsageError(f"`environment` names `{path}`, {_what_is_wrong(prefix, config)}")
        os.scandir(sites[0]).close()
        if config.get("include-system-site-packages", "").lower() == "true" and "home" in config:
            base = config.get("base-prefix") or _above_scripts(prefix / config["home"])
            sites += _sites_in(Path(base), version, is_exact=True)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"`environment` names `{path}`, which cannot be read: {cause}") from None
    return prefix, sites


def _prefix_of(path: Path) -> tuple[Path, str]:
    if path.is_dir():
        return path, ""
    if not os.path.lexists(path):
        raise UsageError(f"`environment` names `{path}`, which does not exist")
    name = _EXECUTABLE.fullmatch(path.name)
    if name is None:
        raise UsageError(
            f"`environment` names the file `{path}`, which is not a Python interpreter; "
            "name the environment's folder"
        )
    # A virtual environment's interpreter is a link that leads out of it, so that comes last.
    prefix = _above_scripts(path.parent)
    if path.is_symlink() and not (_config_of(prefix) or _sites_in(prefix, "")):
        path = Path(os.path.realpath(path))
        prefix, name = _above_scripts(path.parent), _EXECUTABLE.fullmatch(path.name) or name
    return prefix, name[1] or ""


def _above_scripts(folder: Path) -> Path:
    return folder.parent if folder.name.lower() in ("bin", "scripts") else folder


def _config_of(prefix: Path) -> dict[str, str]:
    lines = (line.partition("=") for line in text_of(prefix / "pyvenv.cfg").splitlines())
    return {key.strip().lower(): value.strip() for key, equals, value in lines if equals}


def _numbers(text: str) -> tuple[int, ...]:
    found = _VERSION.search(text)
    return tuple(map(int, found.groups())) if found else ()


def _sites_in(prefix: Path, version: str, *, is_exact: bool = False) -> list[Path]:
    """An upgrade leaves the folders of older Pythons behind, and conda links one to another."""
    patterns = (pattern.format(lib=lib) for pattern in _POSIX_SITES for lib in ("lib", "lib64"))
    found = {site: _numbers(site.parent.name) for one in patterns for site in prefix.glob(one)}
    wanted = _numbers(version)
    if wanted not in found.values() and not (is_exact and wanted):
        wanted = max(found.values(), default=())
    sites = [site for site, numbers in found.items() if numbers == wanted]
    sites += [prefix / name for name in _OTHER_SITES]
    distinct: dict[str, Path] = {}
    for site in filter(Path.is_dir, sites):
        distinct.setdefault(os.path.realpath(site), site)
    return list(distinct.values())


def _what_is_wrong(prefix: Path, config: dict[str, str]) -> str:
    if config or (prefix / "conda-meta").is_dir():
        return "which has no `site-packages` folder; is Python installed in it?"
    problem = "which is not a virtual or conda environment"
    for near in (prefix / ".venv", prefix / "venv", *prefix.parents[:3]):
        if _config_of(near) or ((near / "conda-meta").is_dir() and _sites_in(near, "")):
            return f"{problem}; did you mean `{near}`?"
    return f"{problem}; a plain folder of packages belongs in `search-paths`"
