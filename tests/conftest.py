import json
import os
import subprocess
import sys
import textwrap

import pytest

from environments import Venv

PYTHON = os.environ.get("DYNAMOLINT_TEST_PYTHON", sys.executable)
PLAIN_FAULT = """\
import torch


@torch.compile
def step(x):
    return x * x.max().item()
"""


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
