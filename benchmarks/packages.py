"""Pinned public packages for the benchmarks, kept outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ.get("DYNAMOLINT_BENCHMARKS", "~/.cache/dynamolint-benchmarks")).expanduser()


def installed(name: str, *pins: str) -> Path:
    """Return a folder that holds these packages without their dependencies, as a project."""
    folder = HOME / name
    if not (folder / "setup.cfg").exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
        subprocess.run([*install, "--upgrade", "--target", str(folder), *pins], check=True)
        (folder / "setup.cfg").touch()
    return folder
