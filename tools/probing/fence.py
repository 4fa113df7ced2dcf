"""An audit hook that refuses side effects, in case a subject was badly chosen."""

import os
from pathlib import Path

_REFUSED = (
    *("socket.", "urllib.", "http.", "ftplib.", "smtplib.", "webbrowser.", "signal.", "pty."),
    *("subprocess.", "os.system", "os.exec", "os.fork", "os.spawn", "os.posix_spawn", "os.kill"),
    *("os.chdir", "builtins.input", "builtins.breakpoint"),
)
# How many of an event's first arguments are paths that it changes.
_CHANGES = dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2) | dict.fromkeys(
    ("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "os.truncate", "shutil.rmtree"), 1
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def refuse_side_effects(scratch: Path, event: str, arguments: tuple[object, ...]) -> None:
    """Raise at the network, signals, processes, and changes to files outside the folder."""
    if event.startswith(_REFUSED):
        raise PermissionError(f"a probe may not use {event}")
    is_writing = event == "open" and isinstance(arguments[2], int) and arguments[2] & _WRITING
    for path in arguments[: 1 if is_writing else _CHANGES.get(event, 0)]:
        if isinstance(path, str | bytes | Path):
            named = Path(os.fsdecode(path)).resolve()
            if not named.is_relative_to(scratch):
                raise PermissionError(f"a probe may not change {named}")
