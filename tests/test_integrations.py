"""flake8, the CI formats, pre-commit and notebooks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dynamolint
from conftest import PLAIN_FAULT, copy_checkout

ROOT = Path(__file__).parent.parent
SPAWNING = "import multiprocessing as m, sys; from flake8.main.cli import main; m.set_start_method('spawn'); sys.exit(main())"
FORMAT = "--format=%(path)s:%(row)d:%(col)d:%(code)s"
EXPECTED = ["./layers.py:9:16:DYN201", "./layers.py:12:9:DYN101"]


@pytest.fixture
def example(workspace):
    shutil.copytree(ROOT / "examples/captioner", workspace.root, dirs_exist_ok=True)
    return workspace


def flake8(workspace, *arguments, **options):
    return workspace.run(
        "--select=DYN", FORMAT, *arguments, module="flake8", **options
    ).stdout.split()


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_flake8_with_forked_workers(jobs, example):
    assert flake8(example, "--jobs", jobs) == EXPECTED


def test_flake8_with_spawned_workers_analyses_once(example):
    counter = "import sys\nsys.addaudithook(lambda e, a: e == 'import' and a[0] == 'dynamolint.engine.checking' and print('analysed', file=sys.stderr))\n"
    example.write(".site/sitecustomize.py", counter)
    command = [
        sys.executable,
        "-c",
        SPAWNING,
        "--select=DYN",
        "--exclude=.site",
        FORMAT,
        "--jobs=2",
    ]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": ".site"},
        check=False,
    )
    assert (done.stdout.split(), done.stderr) == (EXPECTED, "analysed\n")


def test_flake8_reads_an_unsaved_buffer(example):
    edited = "\n" + (example.root / "layers.py").read_text().replace(
        "mask.sum(1)", "1  # noqa: DYN101"
    )
    found = flake8(example, "--stdin-display-name", "layers.py", "-", input=edited)
    assert found == ["layers.py:10:16:DYN201"]


def test_flake8_options_and_settings(example):
    assert flake8(example, "--dynamolint-torch-version=2.13") == EXPECTED[:1]
    assert flake8(example, "--per-file-ignores=layers.py:DYN2") == EXPECTED[1:]
    example.write("setup.cfg", "[dynamolint]\nignore = tensor-condition\n")
    assert flake8(example) == EXPECTED[1:]


def test_flake8_shows_notes_only_when_asked(workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("max().item()", "backward()"))
    assert flake8(workspace) == []
    assert flake8(workspace, "--dynamolint-notes") == ["./main.py:6:16:DYN311"]


def test_flake8_survives_bad_settings_and_bad_files(example):
    example.write("deep.py", "x = 1" + " + 1" * 2000 + "\n")
    assert flake8(example, "--jobs=2", "train.py", "layers.py", "missing.py") == [
        e[2:] for e in EXPECTED
    ]
    example.write("setup.cfg", "[dynamolint]\nscop = auto\n")
    done = example.run("--select=DYN", "train.py", module="flake8")
    assert "DYN000 dynamolint could not check" in done.stdout
    assert "did you mean `scope`" in done.stdout


def test_sarif_has_rules_regions_and_code_flows(example):
    (run,) = json.loads(example.run("--format", "sarif").stdout)["runs"]
    result = run["results"][0]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (rule["id"], result["ruleId"], result["level"]) == ("DYN201", "DYN201", "warning")
    assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "layers.py"},
        "region": {"startLine": 9, "startColumn": 16, "endLine": 9, "endColumn": 44},
    }
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == [
        "torch.compile",
        "Captioner.forward",
        "Pool.forward",
    ]


def test_text_from_the_code_stays_text(workspace):
    fault = PLAIN_FAULT.replace("x * x.max().item()", "1 if x[0](':: %0A {0}') + x else 2")
    workspace.write("a,b: c.py", fault + fault[14:].replace("step", "other"))
    first, _ = workspace.run("--format", "github").stdout.splitlines()
    assert first.startswith(
        "::warning title=DYN201 tensor-condition,file=a%2Cb%3A c.py,line=6,endLine=6,col=17,"
    )
    assert "%250A" in first
    result = json.loads(workspace.run("--format", "sarif").stdout)["runs"][0]["results"][0]
    assert r"x\[0\](':: %0A {{0}}')" in result["message"]["text"]
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%3A%20c.py"
    )
    rows = json.loads(workspace.run("--format", "gitlab").stdout)
    assert [(row["check_name"], row["severity"]) for row in rows] == [("DYN201", "major")] * 2
    assert rows[0]["location"] == {"path": "a,b: c.py", "lines": {"begin": 6}}
    assert rows[0]["fingerprint"] != rows[1]["fingerprint"]


@pytest.mark.long
def test_pre_commit_hook(example, tmp_path_factory):
    hook = copy_checkout(tmp_path_factory.mktemp("hook"))
    for folder in (hook, example.root):
        for words in (
            "init",
            "add .",
            "-c user.name=test -c user.email=test@localhost commit -m test",
        ):
            subprocess.run(["git", *words.split()], cwd=folder, check=True, capture_output=True)
    done = example.run("try-repo", hook, "--files", "train.py", module="pre_commit")
    assert done.returncode == 1
    assert "layers.py:9:16: warning DYN201" in done.stdout


def test_unused_suppressions_are_noted(workspace):
    lines = ["a = 1  # noqa: DYN101, E501", "b = 1  # dynamolint: ignore", "c = 1  # noqa"]
    used = PLAIN_FAULT.replace("item()", "item()  # dynamolint: ignore[DYN2, print-or-log]")
    workspace.write("main.py", used + "\n".join(lines))
    report = dynamolint.check()
    assert [(f.line, f.code, f.message.split()[0]) for f in report.findings] == [
        (6, "DYN002", "`print-or-log`"),
        (7, "DYN002", "`DYN101`"),
        (8, "DYN002", "this"),
    ]
    assert not report.fails()


def test_a_notebook_is_one_program(workspace):
    sources = [
        "%matplotlib inline\n!pip install \\\n  torch\nimport torch\nfiles = !ls\ntorch.compile?",
        "# Model",
        "%%bash\nif [ -f x ]; then echo; fi",
        ["def step(x):\n", "    y = (x\n", "         % 2)\n", "    return y.item()"],
        "%%time\n%time fast = torch.compile(step)\nfast(torch.ones(1))",
    ]
    cells = [{"cell_type": "markdown" if s == "# Model" else "code", "source": s} for s in sources]
    workspace.write("study.ipynb", json.dumps({"cells": cells, "nbformat": 4}, indent=1))
    workspace.write("broken.ipynb", "{")
    broken, found = dynamolint.check().findings
    assert (broken.code, found.cell, found.line, found.end_line, found.column) == (
        "DYN001",
        4,
        4,
        4,
        12,
    )
    printed = workspace.run("study.ipynb").stdout
    assert printed.startswith("study.ipynb:cell 4:4:12: warning DYN202")
    assert "4 |     return y.item()" in printed
    assert "compiled at study.ipynb:cell 5:2" in printed
