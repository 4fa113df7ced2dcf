import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from environments import Venv

ROOT = Path(__file__).parent.parent
PYTHON = os.environ.get("DYNAMOLINT_TEST_PYTHON", sys.executable)
PLAIN_FAULT = """\
import torch


@torch.compile
def step(x):
    return x * x.max().item()
"""


def pytest_sessionstart(session):
    """Under PYTHONDONTWRITEBYTECODE, each command of a test would compile all the source again."""
    if not hasattr(session.config, "workerinput"):
        for folder in ("src", "rules"):
            compileall.compile_dir(ROOT / folder, rx=re.compile(r"\Wwitnesses\W"), quiet=1)


def pytest_collection_modifyitems(items):
    """A long test that comes last leaves the other workers idle."""
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


class Workspace:
    """A temporary project, which is also the working directory."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return path

    def run(self, *arguments, module="dynamolint", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def json(self, *arguments, **options):
        done = self.run("--format", "json", *arguments, **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)


def confirm(workspace, *arguments, **options):
    done = workspace.run(
        "confirm", "--format", "json", "--output", "out.json", *arguments, **options
    )
    assert done.returncode in (0, 1), done.stderr
    return done, json.loads((workspace.root / "out.json").read_text())


def copy_checkout(folder):
    """Copy what an installer reads, so that its build leaves nothing in the checkout."""
    built = shutil.ignore_patterns("*.egg-info", "__pycache__")
    for name in ("src", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=built)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    return folder


def places(report):
    return [
        (finding.path, finding.line, finding.column, finding.code) for finding in report.findings
    ]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Workspace(tmp_path)


@pytest.fixture
def env(workspace):
    """An empty virtual environment in the workspace, which its settings name."""
    workspace.write("pyproject.toml", '[tool.dynamolint]\nenvironment = ".venv"\n')
    return Venv(workspace.root / ".venv")
