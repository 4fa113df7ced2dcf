"""Replacing a file so that a reader, or a crash, meets either all of the old or all of the new."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, is_durable: bool = True) -> None:
    """Follow links, and keep the file's mode."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
