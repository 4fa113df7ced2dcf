"""What happens when dynamolint itself, or the world around it, fails."""

import os
import signal
import subprocess
import sys
import time

import pytest

from conftest import PLAIN_FAULT
from dynamolint.frontends.cli import main

SABOTAGED = """
import os, sys
from dynamolint.analysis import roots
from dynamolint.frontends.cli import main

def walk_root(run, root, walk=roots.walk_root):
    if root.path.name == "part7.py":
        {}
    walk(run, root)

roots.walk_root = walk_root
sys.exit(main(["--format", "concise", "--jobs", "2"]))
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the workers must be forked")


@pytest.fixture
def parts(workspace):
    for number in range(20):
        workspace.write(f"part{number}.py", PLAIN_FAULT)
    return workspace


@pytest.mark.parametrize(
    ("failure", "cause"), [("1 / 0", "ZeroDivisionError"), ("os._exit(9)", "a worker process died")]
)
def test_a_failure_names_its_file_and_keeps_the_other_results(failure, cause, parts):
    command = [sys.executable, "-c", SABOTAGED.format(failure)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode == 2
    assert done.stdout.count("DYN202") == 19
    assert [line for line in done.stderr.splitlines() if "part7.py" not in line] == []
    assert cause in done.stderr


@pytest.mark.parametrize("interrupt", [os.killpg, os.kill], ids=["group", "leader"])
def test_an_interrupt_ends_all_workers_quietly(interrupt, parts):
    stall = "open('stalled', 'w').close(); __import__('time').sleep(600)"
    command = [sys.executable, "-c", SABOTAGED.format(stall)]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while process.poll() is None and not (parts.root / "stalled").exists():
        time.sleep(0.05)
    interrupt(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120)[1] == ""
    assert process.returncode == 130


def test_a_closed_pipe_ends_quietly(parts):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "dynamolint"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_failure_outside_the_walk_is_not_taken_for_findings(parts, monkeypatch, capsys):
    monkeypatch.setattr("dynamolint.engine.grading.grouped", lambda survey: 1 / 0)
    assert main(["part0.py", "--jobs", "1"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
