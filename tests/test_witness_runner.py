import pytest

from conftest import PYTHON, confirm
from dynamolint.confirm.witness_runner import open_bench, run_witnesses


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


def test_a_hang_and_a_dead_process_are_results(workspace):
    body = "import os, time, torch\ndef main(device):\n    if torch.compile(main) is not main:\n        {}\n"
    programs = [
        workspace.write(f"{i}.py", body.format(end))
        for i, end in enumerate(["time.sleep(99)", "os._exit(9)"])
    ]
    results = run_witnesses(open_bench(PYTHON, "cpu"), programs, timeout=3)
    assert [result.outcome.default for result in results] == ["hang", "crash"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["DYN201", "--device", "cuda:63"], "cannot use `cuda:63`"),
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
