import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from conftest import PYTHON, confirm
from dynamolint.confirm.journal import Journal
from dynamolint.confirm.witness_runner import Bench, Result, open_bench, run_witnesses
from dynamolint.confirm.witnesses import in_running_order, trials
from dynamolint.engine import catalog
from dynamolint.engine.measurements import Outcome
from dynamolint.project.errors import UsageError

CPU = Bench(PYTHON, "2.13.0", "cpu", "aot_eager")
CLEAN = Outcome("clean", "clean")
PROGRAM = """\
import os, pathlib, subprocess, time, torch
here = pathlib.Path(__file__).parent
def main(device):
    if torch.compile(main) is not main:
        {}
    return torch.compile(lambda x: x + 1)(torch.ones(2))
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it forks, or reads /proc")


def programs_that(workspace, *statements):
    """Write programs that each run one statement, but not in the run without compiling."""
    return [workspace.write(f"{i}.py", PROGRAM.format(one)) for i, one in enumerate(statements)]


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.1)
    return False


def processes_under(scratch):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            found += [environment] * (f"TMPDIR={scratch}".encode() in environment.read_bytes())
    return found


def test_witnesses_agree_and_those_for_cuda_are_skipped(workspace):
    arguments = ("DYN307", "data-parallel", "--device", "cpu", "--python", PYTHON)
    done, report = confirm(workspace, *arguments)
    assert (done.returncode, report["backend"]) == (0, "aot_eager")
    assert [row["status"] for row in report["witnesses"]] == ["agrees"] * 4 + ["skipped"] * 2
    assert report["witnesses"][0]["reason"]


def test_a_witness_that_differs_fails_the_run(workspace):
    done = workspace.run(
        "confirm", "double-backward", "--device", "cpu", "--backend", "eager", "--python", PYTHON
    )
    assert done.returncode == 1
    assert "differs DYN511 gradient_penalty: clean, expected crash" in done.stdout


@pytest.mark.long
def test_a_hang_and_a_dead_process_are_results_only_if_they_recur(workspace):
    once = "if not (here / '{0}').exists(): (here / '{0}').touch(); {1}"
    programs = programs_that(
        workspace,
        "time.sleep(9999)",
        "os._exit(9)",
        once.format("slept", "time.sleep(9999)"),
        once.format("starved", "raise MemoryError"),
    )
    results = run_witnesses(CPU, programs, timeout=3)
    assert [result.outcome.default for result in results] == ["hang", "crash", "clean", "clean"]


@linux_only
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("open('/dev/full', 'wb', 0).write(b'0')", "No space left"),
        ("torch.empty(2**60, dtype=torch.uint8)", "allocate memory"),
        ("os.kill(os.getpid(), 9)", "it was killed"),
    ],
)
def test_a_fault_of_the_machine_is_never_a_result(statement, cause, workspace):
    results = run_witnesses(CPU, programs_that(workspace, "pass", statement))
    assert next(results).outcome == CLEAN
    with pytest.raises(UsageError, match=f"the machine failed 1.py: .*{cause}"):
        next(results)


def test_a_missing_compiler_exits_2_before_any_result(workspace):
    arguments = ("DYN307", "--device", "cpu", "--backend", "inductor", "--python", PYTHON)
    done = workspace.run("confirm", *arguments, env={**os.environ, "CXX": "/nonexistent"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot compile even a trivial function" in done.stderr
    assert "No working C++ compiler" in done.stderr


def test_jobs_run_side_by_side(workspace):
    meet = "(here / '{}').touch()\n        while not (here / '{}').exists(): time.sleep(0.01)"
    programs = programs_that(workspace, meet.format("a", "b"), meet.format("b", "a"))
    assert [result.outcome for result in run_witnesses(CPU, programs, 60, jobs=2)] == [CLEAN] * 2


@linux_only
def test_where_a_fork_does_not_work_each_run_starts_afresh(workspace, monkeypatch):
    hostile = "import os\nos.register_at_fork(after_in_child=lambda: os._exit(1))"
    monkeypatch.setenv("PYTHONPATH", str(workspace.write("site/sitecustomize.py", hostile).parent))
    notes = []
    (result,) = run_witnesses(CPU, programs_that(workspace, "pass"), on_note=notes.append)
    assert result.outcome == CLEAN
    assert "imports torch anew" in notes[0]


@linux_only
def test_a_killed_run_leaves_no_process_and_no_file(workspace):
    (program,) = programs_that(
        workspace, "subprocess.run(f'touch {here}/up; sleep 9999', shell=True)"
    )
    script = (
        "from pathlib import Path; from dynamolint.confirm.witness_runner import *\n"
        f"list(run_witnesses({CPU!r}, [Path({str(program)!r})]))"
    )
    scratch = workspace.write("scratch/kept", "").parent
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, process_group=0) as run:
        has_begun = eventually((workspace.root / "up").exists)
        before = processes_under(scratch)
        os.killpg(run.pid, signal.SIGKILL)
    assert has_begun
    assert len(before) >= 5
    assert eventually(lambda: not processes_under(scratch))
    assert [path.name for path in scratch.iterdir()] == ["kept"]


@pytest.mark.long
def test_only_an_unfinished_run_is_resumed(workspace):
    folder = workspace.root / ".dynamolint_cache"
    bench, rules = open_bench(PYTHON, "cpu"), catalog.resolve(["DYN307"])
    cut_short = trials(bench, rules, 300.0, journal_folder=folder)
    next(cut_short)
    cut_short.close()
    (journal,) = folder.glob("*.jsonl")
    journal.write_text(journal.read_text().replace('"]', ' (from the journal)"]'))

    def resumption(*flags):
        arguments = ("DYN307", "--device", "cpu", "--python", PYTHON, "--jobs", "2", *flags)
        done, report = confirm(workspace, *arguments)
        assert [row["status"] for row in report["witnesses"]] == ["agrees"] * 4
        is_replayed = "from the journal" in report["witnesses"][0]["reason"]
        return is_replayed, "resuming an unfinished run, which has 1 of 4" in done.stderr

    assert resumption("--no-cache") == (False, False)
    assert resumption() == (True, True)
    assert not list(folder.glob("*.jsonl"))


def test_a_journal_holds_only_for_the_same_programs_and_bench(workspace):
    programs = programs_that(workspace, "pass", "pass")
    results = [Result(program, CLEAN, "") for program in programs]
    for result in results:
        Journal(workspace.root, CPU, programs, 1).add(result)
    with next(workspace.root.glob("*.jsonl")).open("a") as file:
        file.write('\n["cut sho')
    assert Journal(workspace.root, CPU, programs, 1).results() == results
    for change in ({"version": "2.13.1"}, {"device": "cuda"}, {"backend": "inductor"}):
        assert Journal(workspace.root, CPU._replace(**change), programs, 1).results() == []
    programs[0].write_text("edited")
    assert Journal(workspace.root, CPU, programs, 1).results() == results[1:]


def test_a_witness_for_two_gpus_is_skipped_on_one():
    one_gpu = CPU._replace(device="cuda", backend="inductor", gpus=1)
    trial = next(trials(one_gpu, catalog.resolve(["DYN603"]), 300.0))
    assert (trial.program, trial.status) == ("compiled_replicas", "skipped")
    assert trial.reason == "it needs 2 GPUs"


def test_the_founding_rules_and_those_for_cuda_run_first():
    order = in_running_order(catalog.resolve(["DYN201", "DYN602", "DYN105"])).values()
    assert list(dict.fromkeys(rule.code for rule in order)) == ["DYN602", "DYN105", "DYN201"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["DYN201", "--device", "cuda:63"], "cannot use `cuda:63`"),
        (["--jobs", "0"], "`jobs` must be a whole number above 0"),
        (["--device", "tpu"], "unknown device"),
        (["--python", "no/python"], "cannot run `no/python`"),
        (["--python", "/bin/false"], "cannot import torch"),
        (["DYN307", "--device", "cpu", "--backend", "nope"], "no backend `nope`"),
        (["--steps", "3"], "needs `-- COMMAND`"),
        (["--"], "name a command"),
        (["--", "no-such-program"], "cannot run `no-such-program`"),
    ],
)
def test_what_cannot_run_exits_2(arguments, cause, workspace):
    done = workspace.run("confirm", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)
