"""The Python API where processes are spawned, as on macOS and Windows."""

import subprocess
import sys
import textwrap

import pytest

from conftest import PLAIN_FAULT

SPAWNING = """\
import multiprocessing, os, sys, types
import dynamolint, dynamolint.engine.workers as workers

print("began", flush=True)
workers.sys = types.SimpleNamespace(platform="darwin")
walked_here = []
def walk(self, root): walked_here.append(root); return real_walk(self, root)
from dynamolint.engine.walker import Walker
real_walk, Walker.walk = Walker.walk, walk

def check():
    report = dynamolint.check("parts", torch_version="2.13", jobs=2)
    where = "here" if walked_here else "in workers"
    print(len(report.findings), report.failures, where, flush=True)
"""
UNGUARDED = """
before = sys.modules["__main__"], dict(os.environ)
check()
assert (sys.modules["__main__"], dict(os.environ)) == before
multiprocessing.set_start_method("spawn")
"""


@pytest.fixture
def parts(workspace):
    for number in range(14):
        workspace.write(f"parts/part{number}.py", PLAIN_FAULT)
    return workspace


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=600, **options
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.parametrize("way", ["script.py", "-m script", "-"])
def test_a_script_without_a_guard_runs_once(way, parts):
    script = parts.write("script.py", SPAWNING + UNGUARDED).read_text()
    assert python(*way.split(), input=script) == ["began", "14 () in workers"]


def test_workers_import_nothing_from_the_working_directory(parts):
    for name in ("signal", "pickle", "multiprocessing"):
        parts.write(f"{name}.py", "raise SystemExit('the project was imported')\n")
    parts.write("tools/script.py", SPAWNING + UNGUARDED)
    assert python("tools/script.py") == ["began", "14 () in workers"]


def test_a_thread_may_check(parts):
    ending = "import threading; t = threading.Thread(target=check); t.start(); t.join()"
    assert python("-c", SPAWNING + ending) == ["began", "14 () in workers"]


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_daemonic_process_checks_alone(parts):
    ending = "p = multiprocessing.get_context('fork').Process(target=check, daemon=True); p.start(); p.join()"
    assert python("-c", SPAWNING + ending) == ["began", "14 () here"]


def test_a_script_that_its_own_child_imports_checks_alone_there(parts):
    ending = """
        if __name__ == "__main__":
            multiprocessing.get_context("spawn").Process().start()
        else:
            check()
    """
    parts.write("script.py", SPAWNING + textwrap.dedent(ending))
    assert python("script.py") == ["began", "began", "14 () here"]


@pytest.mark.parametrize(
    "cause", ["sys.frozen = True", "sys.modules['multiprocessing.synchronize'] = None"]
)
def test_where_no_worker_can_start_it_checks_alone(cause, parts):
    assert python("-c", f"{SPAWNING}{cause}\ncheck()") == ["began", "14 () here"]
