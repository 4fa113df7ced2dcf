"""A commit's files in a temporary folder. The repository is only read, and no filter is run."""

import contextlib
import io
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dynamolint.project import data_files
from dynamolint.project.environments.layout import names_in
from dynamolint.project.errors import UsageError
from dynamolint.project.project import shown_path
from dynamolint.project.repository import is_repository, run_git
from dynamolint.project.revisions import commit_of
from dynamolint.project.text import MAX_BYTES

_SUFFIXES = (".py", ".ipynb", *data_files.SUFFIXES, ".cfg", ".txt", ".in", ".lock", "Pipfile")
_DECLARATION = re.compile(r"requirement|constraint", re.IGNORECASE)
_READ_AT_ANY_SIZE = (".ipynb", ".lock")
_BYTES_AT_ONCE = 2**26
_LEVELS_ABOVE = 2
"""How far a path such as `../../lib` may lead out of the repository."""
_LINK, _SUBMODULE = "120000", "160000"
_RESERVED = frozenset({"..", ".git", ".gitignore"})
_WILDCARD = re.compile(r"[\\*?\[ ]")


class _Entry(NamedTuple):
    mode: str
    name: str
    """The hash of its content."""
    path: Path
    """Where it belongs in the working tree."""


class Snapshot:
    """What the working tree was, as far as a check reads it.

    What git ignores has no history, and neither has what lies beside the repository. So their
    present state is linked in: an environment, a generated module, a downloaded config.
    """

    def __init__(self, top: Path, folder: Path) -> None:
        self._top, self.folder = top, folder
        self.notices: list[str] = []
        self._links: dict[Path, Path] = {}
        self._ignored: list[Path] = []

    def then(self, path: Path) -> Path:
        """Return the counterpart of a path in the working tree. One outside it is its own."""
        real = Path(os.path.realpath(path))
        return self._moved(real if real.is_relative_to(self._top) else path)

    def now(self, path: Path) -> Path:
        """Return the counterpart of one of its own paths, with links resolved."""
        real = Path(os.path.realpath(path))
        is_own = real.is_relative_to(self.folder)
        return self._top / real.relative_to(self.folder) if is_own else real

    def _moved(self, path: Path) -> Path:
        return self.folder / path.relative_to(self._top) if path.is_relative_to(self._top) else path

    def write(self, commit: str, checked: Collection[Path]) -> None:
        """Ignored files that are being `checked` all the same are not lent to the past."""
        (self.folder / ".git").mkdir(parents=True)
        self._add_repository(self._top, commit)
        # Links come last, so that nothing is written through one.
        for path, target in self._links.items():
            is_inside = target.is_relative_to(self._top)
            # A way to a folder above would lead back down into the present.
            if Path(os.path.realpath(target)) not in self._top.parents:
                self._link(path, self._moved(target) if is_inside else self.then(target))
        real = [Path(os.path.realpath(path)) for path in checked]
        withheld = {*real, *(folder for path in real for folder in path.parents)}
        lent = (path for path in self._ignored if path not in withheld and self._link(path, path))
        # All else is tracked, so the commit's own ignore files have no say.
        names = (path.relative_to(self._top).as_posix() for path in lent)
        patterns = "".join("/" + _WILDCARD.sub(r"\\\g<0>", name) + "\n" for name in names)
        with (self.folder / ".gitignore").open("xb") as file:  # never through a link
            file.write(os.fsencode(patterns))
        self._link_neighbours()

    def _link_neighbours(self) -> None:
        for real, copy in zip(self._top.parents[:_LEVELS_ABOVE], self.folder.parents, strict=False):
            for name in names_in(real):
                with contextlib.suppress(OSError):  # one of them is the way down to the copy
                    if (is_folder := (real / name).is_dir()) or _is_read(name):
                        (copy / name).symlink_to(real / name, target_is_directory=is_folder)

    def _link(self, path: Path, target: Path) -> bool:
        link = self._moved(path)
        with contextlib.suppress(OSError):  # the name is taken, or Windows allows no links
            if Path(os.path.realpath(link.parent)).is_relative_to(self.folder):
                link.symlink_to(target, target_is_directory=target.is_dir())
                return True
        return False

    def _add_repository(self, root: Path, commit: str) -> None:
        entries = list(_entries(root, commit))
        blobs = [entry for entry in entries if entry.mode != _SUBMODULE]
        for entry, content in _contents(root, commit, blobs):
            file = self._moved(entry.path)
            file.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == _LINK:
                target = entry.path.parent / os.fsdecode(content or b"")
                self._links[entry.path] = Path(os.path.normpath(target))
            elif content is None:
                file.touch()
                os.truncate(file, MAX_BYTES + 1)
            else:
                file.write_bytes(content)
        ignored = _listed(root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        self._ignored += [root / name for name in ignored if name[-1] == "/" or _is_read(name)]
        for entry in entries:
            if entry.mode == _SUBMODULE and is_repository(entry.path):
                self._add_submodule(entry.path, entry.name)

    def _add_submodule(self, root: Path, commit: str) -> None:
        if commit_of(root, commit):
            (self._moved(root) / ".git").mkdir(parents=True, exist_ok=True)
            self._add_repository(root, commit)
        else:
            self.notices.append(
                f"the submodule `{shown_path(root)}` lacks its earlier commit, so its faults count "
                f"as new; fetch it there with `git fetch origin {commit}`"
            )


@contextlib.contextmanager
def snapshot_of(top: Path, commit: str, checked: Collection[Path]) -> Iterator[Snapshot]:
    with contextlib.ExitStack() as stack:
        try:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="dynamolint-"))
            names = top.parts[1:][-_LEVELS_ABOVE:]  # they may be those of packages
            snapshot = Snapshot(top, Path(scratch, *names).resolve())
            snapshot.write(commit, checked)
        except OSError as error:
            raise UsageError(f"cannot copy {commit} to a temporary folder: {error}") from None
        yield snapshot


def _is_read(path: str) -> bool:
    return path.endswith(_SUFFIXES) or _DECLARATION.search(path) is not None


def _listed(root: Path, *arguments: str) -> list[str]:
    listed, refusal = run_git(root, *arguments)
    if refusal:
        raise UsageError(f"`git {arguments[0]}` failed in `{root}`: {refusal}")
    return os.fsdecode(listed).split("\0")[:-1]


def _entries(root: Path, commit: str) -> Iterator[_Entry]:
    """What a sparse checkout leaves out of the present is left out of the past."""
    tagged = (line[2:] for line in _listed(root, "ls-files", "-z", "-t") if line[0] == "S")
    left_out = {path for path in tagged if not os.path.lexists(root / path)}
    for line in _listed(root, "ls-tree", "-z", "-r", "--full-tree", commit):
        details, _, path = line.partition("\t")
        mode, _, name = details.split()
        is_plain = not Path(path).anchor and _RESERVED.isdisjoint(Path(path).parts)
        if is_plain and path not in left_out and (mode in (_LINK, _SUBMODULE) or _is_read(path)):
            yield _Entry(mode, name, root / path)


def _contents(
    root: Path, commit: str, entries: Sequence[_Entry]
) -> Iterator[tuple[_Entry, bytes | None]]:
    """The content of a file that is too large to be checked is None."""

    def ask(option: str, asked: Sequence[_Entry]) -> io.BytesIO:
        names = "".join(f"{entry.name}\n" for entry in asked)
        answer, refusal = run_git(root, "cat-file", option, given=names.encode())
        if refusal or (option != "--batch" and b" missing\n" in answer):
            raise UsageError(
                f"`{root}` lacks files of {commit}, as a partial clone does"
                f"{f' ({refusal})' * bool(refusal)}; fetch them with `git diff --stat {commit}`"
            )
        return io.BytesIO(answer)

    batches: list[list[_Entry]] = [[]]
    total = 0
    for entry, header in zip(entries, ask("--batch-check", entries), strict=True):
        size = int(header.split()[2])
        if size > MAX_BYTES and not entry.path.name.endswith(_READ_AT_ANY_SIZE):
            yield entry, None
            continue
        if (total := total + size) > _BYTES_AT_ONCE:
            batches, total = [*batches, []], size
        batches[-1].append(entry)
    for batch in batches:
        answer = ask("--batch", batch)
        for entry in batch:
            yield entry, answer.read(int(answer.readline().split()[2]))
            answer.readline()
