"""Runs the programs in frameworks/, which show what the real packages compile.

Each is tiny: random weights, the CPU and no network. `# finds: rule, rule` marks the findings of a
line, and there must be no others. `# not compiled` marks a line that Dynamo must never trace.

`pytest -m frameworks` runs them on the packages of the `frameworks` extra.
"""

from pathlib import Path

import pytest

import dynamolint
from conftest import PYTHON
from dynamolint.confirm.matching import compare
from dynamolint.confirm.recording import record

PROGRAMS = sorted(Path(__file__).parent.glob("frameworks/*.py"))
BACKEND = "aot_eager"  # in place of the program's own, since Inductor is slow


@pytest.fixture(params=PROGRAMS, ids=lambda path: path.stem)
def program(request, workspace):
    workspace.write(
        "pyproject.toml", '[tool.dynamolint]\ntorch-version = "2.13"\nscope = "compiled"'
    )
    # Under its own name, it might hide the package that it imports.
    return workspace.write("main.py", request.param.read_bytes()).resolve()


def marks(program, mark):
    """Return the number of each line that has a mark, with the words that follow it."""
    lines = enumerate(program.read_text("utf-8").splitlines(), start=1)
    return {
        n: line.partition(mark)[2].replace(",", " ").split() for n, line in lines if mark in line
    }


def test_the_marked_lines_are_reported(program):
    expected = [
        (line, rule) for line, rules in marks(program, "# finds:").items() for rule in rules
    ]
    report = dynamolint.check()
    assert report.failures == ()
    assert sorted((finding.line, finding.rule) for finding in report.findings) == sorted(expected)


@pytest.mark.frameworks
def test_the_real_package_agrees(program, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    recording = record([PYTHON, program.name], steps=None, backend=BACKEND)
    assert not recording.has_failed
    comparison = compare(dynamolint.check(), recording, [program], BACKEND)
    confirmed = {one.line for one, status, _ in comparison.confirmations if status == "confirmed"}
    assert confirmed == marks(program, "# finds:").keys()
    frames = recording.of("frame")
    traced = {line for frame in frames for path, line in frame.lines if path == str(program)}
    assert traced.isdisjoint(marks(program, "# not compiled"))
