import contextlib
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from conftest import PYTHON, confirm
from dynamolint.confirm.symptoms import symptoms_of
from dynamolint.engine.catalog import all_rules

PROGRAM = """\
import sys
import torch

class Net(torch.nn.Module):
    def forward(self, x, verbose, hidden):
        if verbose:
            print("never")
        for _ in range(2):
            x = x + 1
            if x.sum() > 0:
                x = x * 2
        return helper(x, hidden)

def helper(x, hidden):
    y = x + 1
    y * y.max().item()
    return hidden[len(sys.argv) - 1](y + 1) * 2

def secret(x):
    return (x + 1).nonzero()

def main():
    net = torch.compile(Net())
    isinstance(net, Net)
    hidden = [eval(sys.stdin.read())]
    for _ in range(10_000):
        net(torch.ones(3), len(sys.argv) > 5, hidden)
        print("step")

main()
"""


def test_each_status_and_a_missed_event(workspace, monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS", "1")  # which no source shows
    workspace.write("train.py", PROGRAM)
    done, report = confirm(
        workspace, "--steps", "3", "--backend", "eager", "--", PYTHON, "train.py", input="secret"
    )
    assert {(f["line"], f["confirmation"]) for f in report["findings"]} == {
        (7, "not-reached"),
        (10, "confirmed"),
        (16, "refuted"),
        (24, "not-observable"),
    }
    assert [(m["path"], m["line"], m["effect"]) for m in report["missed"]] == [
        ("train.py", 20, "graph-break")
    ]
    assert (done.returncode, done.stdout, report["run"]["stopped"]) == (1, "step\n" * 3, True)


def test_recompilation_and_an_unused_compile_are_confirmed(workspace):
    rules = Path(__file__).parent.parent / "rules"
    workspace.write("counter.py", (rules / "python_counter/witnesses/in_global.py").read_bytes())
    workspace.write("unused.py", (rules / "unused_compile/witnesses/discarded.py").read_bytes())
    workspace.write("run.py", "import counter, unused\ncounter.main()\nunused.main()\n")
    _, report = confirm(workspace, "--backend", "eager", "--", PYTHON, "-m", "run")
    assert [(f["code"], f["confirmation"]) for f in report["findings"]] == [
        ("DYN401", "confirmed"),
        ("DYN501", "confirmed"),
    ]
    assert report["missed"] == []


def test_a_clean_run_passes_names_its_entry_points_and_keeps_sitecustomize(workspace):
    workspace.write(
        "zoo.py", "import torch\nclass Net(torch.nn.Module):\n  def forward(s, x): return x + 1\n"
    )
    workspace.write("site/sitecustomize.py", "print('customised')\n")
    script = "import sys, torch, zoo\ntorch.compile(eval('zoo.' + sys.argv[1])())(torch.ones(1))\n"
    workspace.write("train.py", script)
    command = ["env", f"PYTHONPATH={workspace.root / 'site'}", sys.executable, "-m", "dynamolint"]
    command += ["confirm", "--backend", "eager", "--", PYTHON, "train.py", "Net"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0
    assert 'entry-points = ["zoo.Net"]' in done.stdout
    assert done.stdout.count("customised") == 2


def test_two_ranks_under_torchrun(workspace):
    workspace.write(
        "train.py",
        """\
        import os, torch

        @torch.compile(backend="eager")
        def step(x, rank):
            if rank == 0:
                return (x + 1) * x.max().item()
            return (x + 1).nonzero()

        step(torch.ones(3), int(os.environ["RANK"]))
        """,
    )
    launch = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--rdzv_backend=c10d"]
    _, report = confirm(
        workspace,
        "--",
        PYTHON,
        *launch,
        "--rdzv_endpoint=127.0.0.1:0",
        "--local_addr=127.0.0.1",
        "train.py",
    )
    assert [finding["confirmation"] for finding in report["findings"]] == ["confirmed"] * 2
    assert report["run"]["status"] == 0


def test_a_crash_confirms_its_finding_and_is_shown(workspace):
    script = "import torch\nnet = torch.compile(torch.nn.Sequential(torch.nn.ReLU()))\nnet[0]\n"
    workspace.write("train.py", script)
    done = workspace.run("confirm", "--", PYTHON, "train.py")
    assert done.returncode == 1
    assert "Traceback" in done.stderr
    assert done.stdout.split()[:3] == ["confirmed", "train.py:3:", "DYN504"]
    assert "failed with status 1: TypeError" in done.stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_a_report_and_no_process(ending, workspace):
    # It is no Python process, is in a session of its own, and ignores each polite request.
    stubborn = "trap '' INT TERM HUP; echo $$; exec sleep 99"
    script = (
        f"import subprocess\nsubprocess.run(['sh', '-c', {stubborn!r}], start_new_session=True)\n"
    )
    workspace.write("train.py", script)
    command = [sys.executable, "-m", "dynamolint", "confirm", "--", PYTHON, "train.py"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as run:
        child = psutil.Process(int(run.stdout.readline()))
        run.send_signal(ending)
        assert "interrupted" in run.communicate(timeout=60)[0]
    with contextlib.suppress(psutil.NoSuchProcess):
        assert child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.long
def test_the_founding_rules_get_right_verdicts_as_a_users_programs():
    script = Path(__file__).parent.parent / "benchmarks/verdicts.py"
    rules = ["DYN1", "changing-value", "unreachable-handler", "wrapper-copy", "forward-mode-input"]
    command = [sys.executable, script, PYTHON, "--together", "200", "--jobs", "1"]
    command += [f"--rule={rule}" for rule in rules]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[-2]) > 90


def test_a_crash_that_is_caught_still_confirms_its_finding(workspace):
    workspace.write(
        "test_it.py",
        """\
        import logging, pickle, torch

        def test_under_pytest():
            torch.compile(torch.nn.Sequential(torch.nn.ReLU()))[0]

        def test_logged():
            try:
                torch.compile(torch.nn.Sequential(torch.nn.ReLU()))[0]
            except TypeError:
                logging.exception("never mind")

        def test_strict():
            secret = eval("lambda x: print(x)")
            torch.compile(lambda x: secret(x + 1), fullgraph=True)(torch.ones(1))

        def test_the_recorder_is_not_pickled():
            model = torch.compile(torch.nn.ReLU(), backend="eager")
            assert b"dynamolint" not in pickle.dumps(model)
        """,
    )
    done, report = confirm(workspace, "--torch-version", "2.13", "--", PYTHON, "-m", "pytest", "-q")
    assert [(f["line"], f["confirmation"]) for f in report["findings"]] == [
        (4, "confirmed"),
        (8, "confirmed"),
    ]
    assert [(m["line"], m["effect"], m["skips_frame"]) for m in report["missed"]] == [
        (14, "crash", False)
    ]
    assert "2 failed, 2 passed" in done.stdout


def test_what_a_run_lacks_refutes_nothing(workspace):
    rules = Path(__file__).parent.parent / "rules"
    for name in ("double_backward/gradient_penalty", "changing_value/static_shape"):
        folder, _, witness = name.partition("/")
        workspace.write(f"{witness}.py", (rules / folder / f"witnesses/{witness}.py").read_bytes())
    script = "import gradient_penalty, static_shape\ngradient_penalty.main()\nstatic_shape.main()\n"
    workspace.write("run.py", script)
    _, report = confirm(workspace, "--backend", "eager", "--steps", "4", "--", PYTHON, "run.py")
    assert [(f["code"], f["confirmation"], f["reason"]) for f in report["findings"]] == [
        ("DYN511", "not-observable", "the backend `eager` hides it"),
        ("DYN403", "not-observable", "too few calls"),
    ]


def test_the_recompile_limit_is_part_of_the_recompilation(workspace):
    script = """\
        import torch, torch._dynamo
        torch._dynamo.config.cache_size_limit = 2
        plain = torch.compile(lambda x: x + 1, dynamic=False)
        def strict(x):
            return x + 2
        fast = torch.compile(strict, dynamic=False, fullgraph=True)
        for size in range(2, 12):
            plain(torch.ones(size))
        for size in range(2, 12):
            fast(torch.ones(size))
        """
    workspace.write("train.py", script)
    _, report = confirm(workspace, "--backend", "eager", "--", PYTHON, "train.py")
    assert [finding["confirmation"] for finding in report["findings"]] == ["confirmed"] * 2
    assert (report["missed"], report["run"]["status"]) == ([], 1)


@pytest.mark.parametrize("rule", all_rules())
def test_symptoms_can_be_read(rule):
    symptoms = symptoms_of(rule)
    assert symptoms.needs in (None, "autograd", "cuda-graphs", "inductor")
    assert not symptoms.is_named_in("")


@pytest.mark.gpu
@pytest.mark.parametrize("rule", ["overwritten-graph-output", "skipped-cuda-graphs"])
def test_faults_of_cuda_graphs_are_confirmed(rule, workspace):
    for witness in all_rules()[rule].witnesses:
        workspace.write("witness.py", witness.read_bytes())
        _, report = confirm(workspace, "--", PYTHON, "-c", "import witness; witness.main('cuda')")
        assert {finding["confirmation"] for finding in report["findings"]} <= {"confirmed"}
        assert report["run"]["torch"]
