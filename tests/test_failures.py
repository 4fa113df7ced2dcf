"""What happens when dynamolint itself, or the world around it, fails."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from conftest import PLAIN_FAULT
from dynamolint.frontends.cli import main
from dynamolint.project.settings import FORMATS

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

# It stops in the middle of a run, with another child that holds the workers' pipes open.
STALLED = """
import multiprocessing, os, sys, time, types
from dynamolint.engine import checking, workers
from dynamolint.project.project import load_projects

def stall(done, known):
    bystander = os.fork()
    if bystander:
        print(bystander)
        print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
    time.sleep(600)

workers.sys = types.SimpleNamespace(platform=sys.argv[1])
checking.check_projects(load_projects(["."], {"jobs": 2}), stall)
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
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # `pytest &` ignores it
    )
    while process.poll() is None and not (parts.root / "stalled").exists():
        time.sleep(0.05)
    interrupt(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120)[1] == ""
    assert process.returncode == 130


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_workers_end_with_a_killed_parent(platform, parts):
    process = subprocess.Popen(
        [sys.executable, "-c", STALLED, platform], stdout=subprocess.PIPE, text=True
    )
    bystander = psutil.Process(int(process.stdout.readline()))
    workers = [psutil.Process(int(pid)) for pid in process.stdout.readline().split()]
    try:
        assert len(workers) == 2
        process.kill()
        process.wait()
        for _ in range(1200):  # it is bounded only so that a failure does not hang
            if not any(map(is_working, workers)):
                break
            time.sleep(0.1)
        assert not any(map(is_working, workers))
        assert is_working(bystander)
    finally:
        process.kill()
        for left in filter(is_working, (bystander, *workers)):
            left.kill()


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def redirected(redirection, *arguments, buffered=True):
    script = f'exec "$0" -m dynamolint "$@" {redirection}'
    return subprocess.run(
        ["sh", "-c", script, sys.executable, *arguments],
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "PYTHONUNBUFFERED": "" if buffered else "1"},
    )


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"--format {name}" for name in FORMATS),
        *("--diff", "entries", "rules", "explain DYN202", "--version", "--help"),
    ],
)
def test_a_full_output_is_one_line_of_error(arguments, workspace):
    workspace.write("main.py", PLAIN_FAULT)
    extra = ["--unsafe-fixes"] * (arguments == "--diff")
    done = redirected(">/dev/full", *arguments.split(), *extra)
    assert done.returncode == 2
    assert done.stderr == "dynamolint: cannot write to standard output: No space left on device\n"


@pytest.mark.parametrize("buffered", [True, False])
@pytest.mark.parametrize("argument", ["check", "--version"])
def test_a_closed_output_is_one_line_of_error(argument, buffered, workspace):
    done = redirected(">&-", argument, buffered=buffered)
    assert done.returncode == 2
    assert done.stderr == "dynamolint: cannot write to standard output: Bad file descriptor\n"


def test_closed_streams_that_are_not_needed_do_no_harm(parts):
    done = redirected("<&- >&- 2>&-", "--output", "report", "--jobs", "2")
    assert done.returncode == 1
    assert (parts.root / "report").read_text().count("warning DYN202") == 20


@pytest.mark.parametrize(("redirection", "status"), [("2>/dev/full", 2), ("2>&-", 0)])
def test_the_report_is_whole_without_standard_error(redirection, status, workspace):
    workspace.write("main.py", "x = 1\n")
    done = redirected(redirection, "--fix", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["files"]) == (status, 1)


@pytest.mark.parametrize("argument", ["rules", "missing.py"])
def test_an_error_that_cannot_be_told_still_has_its_status(argument, workspace):
    assert redirected(">/dev/full 2>&1", argument).returncode == 2


def test_a_closed_input_is_not_taken_for_an_empty_file(workspace):
    done = redirected("<&-", "-")
    assert done.returncode == 2
    assert done.stderr == "dynamolint: cannot read standard input: it is closed\n"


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
