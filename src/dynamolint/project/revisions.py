"""The commits that the name of a git revision stands for."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dynamolint.project.errors import UsageError
from dynamolint.project.project import shown_path
from dynamolint.project.repository import Repository, repository_of, run_git

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PLAIN_NAME = re.compile(r"[\w./+-]+")
_HASH_DIGITS_SHOWN = 7


@dataclass(frozen=True)
class Revision:
    name: str
    top: Path
    """The root of the working tree, with its links resolved."""
    commits: tuple[str, ...]
    """Where the present branch left it, and then its own commit if it has moved on since."""
    notices: tuple[str, ...] = ()


def find_revision(name: str, roots: Iterable[Path]) -> Revision:
    """Look a name up in the repository of the projects at `roots`."""
    if not name.strip() or name.startswith(("-", "^")) or ".." in name:
        raise UsageError(f"--new-since takes one git revision, such as `origin/main`, not `{name}`")
    top = _repository_around(roots)
    shallow, refusal = run_git(top, "rev-parse", "--is-shallow-repository")
    if refusal:
        raise UsageError(f"--new-since cannot read the repository at `{top}`: {refusal}")
    is_shallow = shallow.strip() == b"true"
    commit = commit_of(top, name)
    if commit is None:
        where = "this shallow clone" if is_shallow else "this repository"
        raise UsageError(f"{where} has no revision `{name}`; {_advice(top, name, is_shallow)}")
    # During a merge, the working tree has the history of both sides.
    heads = filter(None, (commit_of(top, head) for head in ("HEAD", "MERGE_HEAD")))
    base = run_git(top, "merge-base", commit, *heads)[0].decode().strip()
    notices = []
    if is_shallow and not base:
        notices.append(
            f"this shallow clone does not show where the branch left {name}, so a fault that was "
            "mended there since counts as new; `git fetch --unshallow` brings the history"
        )
    shown = name[:_HASH_DIGITS_SHOWN] if _HASH.fullmatch(name) else name
    return Revision(shown, top, tuple(dict.fromkeys([base or commit, commit])), tuple(notices))


def commit_of(top: Path, name: str) -> str | None:
    found, _ = run_git(top, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    return found.decode().strip() or None


def _repository_around(roots: Iterable[Path]) -> Path:
    """A submodule goes by the history of the repository that the tool runs in."""
    tops = set()
    for root in roots:
        top = repository_of(root.resolve())
        if top is None:
            raise UsageError(f"--new-since needs a git repository, and `{root}` is in none")
        tops.add(top)
    first, *others = sorted(tops)
    here = repository_of(Path.cwd())
    if here is not None and all(_is_part_of(top, here) for top in tops):
        return here
    for other in others:
        if not other.is_relative_to(first):
            raise UsageError(
                f"--new-since compares one repository, but `{shown_path(first)}` and "
                f"`{shown_path(other)}` are two; check each on its own"
            )
    return first


def _is_part_of(top: Path, outer: Path) -> bool:
    if top == outer:
        return True
    above = repository_of(top.parent) if top.is_relative_to(outer) else None
    return (
        above is not None
        and Repository(above).tracks(top.relative_to(above).as_posix())
        and _is_part_of(above, outer)
    )


def _advice(top: Path, name: str, is_shallow: bool) -> str:
    remotes = os.fsdecode(run_git(top, "remote")[0]).split()
    if not remotes:
        return "check the name, or add a remote that has it and `git fetch` it from there"
    remote = "origin" if "origin" in remotes else remotes[0]
    start = re.split(r"[~^@:]", name)[0] or "HEAD"
    whole = f"`git fetch {'--unshallow ' * is_shallow}{remote}`"
    hint = " (in GitHub Actions, check out with `fetch-depth: 0`)" * is_shallow
    if commit_of(top, f"{remote}/{name}"):
        return f"did you mean `{remote}/{name}`?"
    if commit_of(top, start) or not _PLAIN_NAME.fullmatch(start):
        return f"check the name, or fetch more history with {whole}{hint}"
    if _HASH.fullmatch(start):
        return f"fetch it with `git fetch {remote} {start}`{hint}"
    if re.fullmatch(r"[0-9a-f]{4,}", start):  # no server is asked for an abbreviated hash
        return f"check the name, or fetch it with {whole}{hint}"
    # A clone of one branch keeps no name for another, unless it is told to.
    first, _, branch = start.removeprefix("refs/remotes/").partition("/")
    wanted = f"{first} {branch}:refs/remotes/{first}/{branch}"
    wanted = wanted if first in remotes and branch else f"{remote} {start}:{start}"
    return f"check the name, or fetch it with `git fetch {wanted}`{hint}"
