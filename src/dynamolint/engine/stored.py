"""What the cache holds, and its file. That is plain MessagePack, so loading it runs no code."""

from __future__ import annotations

import contextlib
import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct, field

from dynamolint.analysis.domain.observations import Observations
from dynamolint.analysis.planning.plans import Plan
from dynamolint.analysis.syntax.outlines import Outline
from dynamolint.project.questions import Asked
from dynamolint.project.writing import write_atomically

_CHECK_BYTES = hashlib.sha256().digest_size


class StoredFile(Struct, array_like=True):
    """What is known of one text of a file."""

    digest: str
    stamp: tuple[int, int, int] | None = None
    """Its times and size, if those can stand for the digest."""
    outline: Outline | None = None
    index: bytes = b""
    """Encoded, since most runs need none."""
    exports: str = ""


class StoredResult(Struct, array_like=True):
    """The result of a root, and what that depends on."""

    observed: Observations
    read: dict[str, str]
    """Files, with their digests."""
    skimmed: dict[str, str]
    """Groups of files, with the digests of their exports."""
    searched: list[str]
    seals: str
    """Those of its questions, as one text, since most runs need none."""


class Stored(Struct):
    files: dict[str, StoredFile] = field(default_factory=dict)
    results: dict[str, StoredResult] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    """Many roots skim the same thousand files, so such a list is stored once, by its digest."""
    plan: Plan | None = None
    plan_shape: str = ""
    edited_since_plan: set[str] = field(default_factory=set)

    installed: str = ""
    modules: dict[str, str] = field(default_factory=dict)
    """The project's modules and their digests, when all below was last found to hold."""
    neighbours: str = ""
    """A digest of the other projects of the repository, and of the names in the environment."""
    listings: dict[str, str] = field(default_factory=dict)
    holders: dict[str, list[str]] = field(default_factory=dict)
    """Each text that the project was searched for, with the modules that hold it."""
    of_modules: Asked = field(default_factory=dict)
    configs: str = ""
    """A digest of the config files, when the questions about them were last found to hold."""
    of_configs: Asked = field(default_factory=dict)


def load(path: Path, key: str) -> Stored:
    """A file that is damaged, or was written under another key, counts as none."""
    with contextlib.suppress(OSError, msgspec.DecodeError, ValueError, RecursionError):
        content = memoryview(path.read_bytes() if path.is_file() else b"")
        check, body = content[:_CHECK_BYTES], content[_CHECK_BYTES:]
        if check == _check(key, body):
            return msgspec.msgpack.decode(body, type=Stored, dec_hook=lambda kind, text: kind(text))
    return Stored()


def save(path: Path, key: str, stored: Stored) -> None:
    """A cache that cannot be written, or has a name that is not Unicode, only costs time."""
    if path.parent.is_symlink():  # a checkout can bring links that lead anywhere
        return
    with contextlib.suppress(OSError, UnicodeError, OverflowError):
        body = msgspec.msgpack.encode(stored, enc_hook=str)
        path.parent.mkdir(exist_ok=True)
        for file, content in (
            (path.with_name(".gitignore"), b"*\n"),
            (path, _check(key, body) + body),
        ):
            if not file.is_symlink():
                write_atomically(file, content, is_durable=False)


def _check(key: str, body: bytes | memoryview) -> bytes:
    check = hashlib.sha256(key.encode())
    check.update(body)
    return check.digest()
