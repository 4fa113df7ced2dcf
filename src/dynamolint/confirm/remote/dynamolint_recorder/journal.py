"""The file of this process's events, and what all the watchers need to fill it."""

from __future__ import annotations

import functools
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

Line = tuple[str, int]

_FOLDER = os.environ.get("DYNAMOLINT_RECORD", "")
RECORDER_FOLDER = __file__.removesuffix("journal.py")


def write(kind: str, **fields: object) -> None:
    _append("jsonl", json.dumps({"kind": kind, **fields}) + "\n")


def announce_stop() -> None:
    """Tell the waiting dynamolint, which reads the events only at the end."""
    _append("stopped", "")


def _append(suffix: str, text: str) -> None:
    try:
        with open(f"{_FOLDER}/{os.getpid()}.{suffix}", "a", encoding="ascii") as file:  # noqa: PTH123
            file.write(text)
    except OSError:  # a process that outlived the confirm-run
        pass


def headline(text: object) -> str:
    lines = [line.strip() for line in str(text).splitlines() if line.strip()]
    first = lines[:2] if lines and lines[0].endswith(":") else lines[:1]
    return re.sub(r" at 0x[0-9a-f]+", "", " ".join(first))[:200]


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {headline(error)}"


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a function by one that is given the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, functools.wraps(original)(lambda *a, **k: wrapper(original, *a, **k)))

    return replace


def torch_folder() -> str:
    return str(sys.modules["torch"].__file__).removesuffix("__init__.py")


def outside_torch(frames: Iterable[tuple[FrameType, int]]) -> list[Line]:
    hidden = (RECORDER_FOLDER, torch_folder())
    lines = ((frame.f_code.co_filename, line) for frame, line in frames)
    return [at for at in lines if not at[0].startswith(hidden)]


def callers() -> list[Line]:
    """Return where the running code was called from, outermost first, without torch's frames."""
    return outside_torch(traceback.walk_stack(sys._getframe()))[::-1]
