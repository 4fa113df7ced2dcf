"""Pinned public packages for the benchmarks, kept outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ.get("DYNAMOLINT_BENCHMARKS", "~/.cache/dynamolint-benchmarks")).expanduser()


def installed(name: str, *pins: str, with_dependencies: bool = False) -> Path:
    """Return a folder that holds these packages, as a project."""
    folder = HOME / name
    if not (folder / "setup.cfg").exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile"]
        install += [] if with_dependencies else ["--no-deps"]
        subprocess.run([*install, "--upgrade", "--target", str(folder), *pins], check=True)
        (folder / "setup.cfg").touch()
    return folder
