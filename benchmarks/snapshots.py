"""Private copies of the linter, from a git revision or from the working tree.

A copy keeps edits that are made during a long run out of its results.
"""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
# Where each folder of the checkout goes in an installation.
_LAYOUT = {"src/dynamolint": "dynamolint", "rules": "dynamolint/rules"}


class Snapshot(NamedTuple):
    label: str
    folder: Path
    """On the import path, this provides `dynamolint`."""
    digest: str
    """Of its files: equal for all commits and working trees that hold the same linter."""


@contextmanager
def snapshot(revision: str | None) -> Iterator[Snapshot]:
    """Copy the linter of a revision, or with None that of the working tree."""
    with tempfile.TemporaryDirectory(prefix="dynamolint-snapshot-") as scratch:
        label, source, folder = "working tree", CHECKOUT, Path(scratch, "installed")
        if revision is not None:
            label = _git("rev-parse", "--short", "--verify", f"{revision}^{{commit}}").decode()
            label, source = label.strip(), Path(scratch, "exported")
            with tarfile.open(fileobj=io.BytesIO(_git("archive", label, *_LAYOUT))) as archive:
                archive.extractall(source, filter="data")
        caches = shutil.ignore_patterns("__pycache__", ".*")
        for origin, destination in _LAYOUT.items():
            shutil.copytree(source / origin, folder / destination, ignore=caches)
        yield Snapshot(label, folder, _digest(folder))


def _git(*arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", CHECKOUT, *arguments], capture_output=True)
    if done.returncode:
        sys.exit(f"git {' '.join(arguments)}: {done.stderr.decode().strip()}")
    return done.stdout


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(path.relative_to(folder).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
