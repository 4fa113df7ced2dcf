"""What a git repository knows beyond its .gitignore files. Nothing that it configures is run."""

import contextlib
import os
import unicodedata
from functools import cached_property
from pathlib import Path

_GIT_SECONDS = 30

# Reading the index starts the file system monitor, and in a partial clone it may fetch.
_INERT_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_INERT_VARIABLES = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}


def is_repository(folder: Path) -> bool:
    """Whether a working tree begins here. In a worktree or a submodule, `.git` is a file."""
    return os.path.lexists(folder / ".git")


def repository_of(folder: Path) -> Path | None:
    """Return the top of the nearest working tree that holds a folder."""
    return next(filter(is_repository, (folder, *folder.parents)), None)


class Repository:
    """A working tree. Without git's own folder, as in an unpacked archive, it tracks nothing."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.refusal: str | None = None
        """Why git did not say which files are tracked, if it was asked."""
        self._folder = _folder_named_in(root / ".git", "gitdir:") or root / ".git"
        self._config = self._read_config() if os.path.lexists(self._folder / "HEAD") else None
        self.ignores_case = self._is_set("core.ignorecase")
        self._composes_names = self._is_set("core.precomposeunicode")

    def exclude_files(self) -> list[Path]:
        """Return the user's and the repository's own lists of patterns, the weaker one first."""
        if self._config is None:
            return []
        home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        personal = self._config.get("core.excludesfile", f"{home}/git/ignore")
        shared = _folder_named_in(self._folder / "commondir", "") or self._folder
        expanded = os.path.expanduser(personal)  # noqa: PTH111 (Path raises without a home)
        return [self.root / expanded, shared / "info" / "exclude"]

    def tracks(self, path: str) -> bool:
        """Whether a relative path is a tracked file, link or submodule."""
        return self._spelled(path) in self._tracked

    def tracks_below(self, path: str) -> bool:
        """Whether a folder holds anything tracked."""
        return self._spelled(path) in self._tracked_folders

    def _spelled(self, path: str) -> str:
        path = unicodedata.normalize("NFC", path) if self._composes_names else path
        return path.lower() if self.ignores_case else path

    @cached_property
    def _tracked(self) -> frozenset[str]:
        if not os.path.lexists(self._folder / "index"):
            return frozenset()
        listed, self.refusal = self._git("ls-files", "-z", "--cached", "--full-name")
        return frozenset(self._spelled(listed).split("\0")[:-1])

    @cached_property
    def _tracked_folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self._tracked:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        return folders

    def _read_config(self) -> dict[str, str]:
        listed, _ = self._git("config", "-z", "--get-regexp", r"^core\.")
        entries = (entry.partition("\n") for entry in listed.split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in entries}

    def _is_set(self, key: str) -> bool:
        return (self._config or {}).get(key, "").lower() in ("true", "yes", "on", "1")

    def _git(self, *arguments: str) -> tuple[str, str | None]:
        printed, refusal = run_git(self.root, *arguments)
        return os.fsdecode(printed), refusal


def run_git(root: Path, *arguments: str, given: bytes = b"") -> tuple[bytes, str | None]:
    """Return what git prints in a working tree, or else why it failed."""
    import shutil
    import subprocess

    program = shutil.which("git")
    if program is None or not Path(program).is_absolute():  # a checkout can bring its own `git`
        return b"", "git is not installed"
    # A hook sets GIT_DIR, GIT_INDEX_FILE and more, for a repository that may not be this one.
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    variables |= _INERT_VARIABLES | {"GIT_CEILING_DIRECTORIES": str(root.parent)}
    try:
        done = subprocess.run(
            [program, "-C", root, *_INERT_OPTIONS, *arguments],
            input=given,
            capture_output=True,
            env=variables,
            timeout=_GIT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return b"", str(error)
    if done.returncode != 0:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        return b"", said or f"git exited with {done.returncode}"
    return done.stdout, None


def _folder_named_in(file: Path, label: str) -> Path | None:
    """Worktrees and submodules have such a file in place of a folder."""
    with contextlib.suppress(OSError):
        if file.is_file():
            return file.parent / os.fsdecode(file.read_bytes()).removeprefix(label).strip()
    return None
