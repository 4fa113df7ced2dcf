"""`dynamolint upgrade`, and `--statistics`."""

import json

import pytest

from conftest import PLAIN_FAULT
from dynamolint.engine.survey import Surveyor
from dynamolint.frontends.cli import main

PROGRAM = """\
import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        y = x * x.max().item()
        y.scale = 2
        return y


model = torch.compile(Net())
if model:
    model(torch.ones(3))
scripted = torch.compile(torch.jit.script(nn.Linear(3, 3)))
scripted(torch.ones(3))
"""


@pytest.fixture
def run(workspace, capsys):
    def run(*arguments):
        status = main([*arguments, "--jobs", "1"])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def upgrade(run):
    def upgrade(*arguments):
        status, out, _ = run("upgrade", *arguments, "--format", "json")
        printed = json.loads(out)
        return status, *([f["code"] for f in printed[key]] for key in ("new", "gone", "changed"))

    return upgrade


def test_json_has_the_findings_of_check(workspace, run):
    workspace.write("main.py", PROGRAM)
    status, out, _ = run("upgrade", "2.7.1", "v2.13.0+cu128", "--format", "json")
    old, new = (
        {
            f["code"]: f
            for f in json.loads(run("--torch-version", release, "--format", "json")[1])["findings"]
        }
        for release in ("2.7", "2.13")
    )
    new["DYN108"]["notes"].insert(0, "on torch 2.7: severity `warning`, effect `no-effect`")
    assert status == 1
    assert json.loads(out) == {
        "version": 1,
        "from": "2.7",
        "to": "2.13",
        "new": [new["DYN504"]],
        "gone": [old["DYN101"]],
        "changed": [new["DYN108"]],
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("2.13 2.7", (1, ["DYN101"], ["DYN504"], ["DYN108"])),
        ("2.13 2.7 --ignore DYN101", (0, [], ["DYN504"], ["DYN108"])),
        ("2.13 2.7 --fail-on error", (0, ["DYN101"], ["DYN504"], ["DYN108"])),
        ("2.7 2.13 --select DYN108", (1, [], [], ["DYN108"])),
        ("2.7 2.13 --select DYN101,DYN202", (0, [], ["DYN101"], [])),
        ("2.7 2.13 other.py", (0, [], [], [])),
        ("2.7.0 2.7.1", (0, [], [], [])),
    ],
)
def test_only_what_is_new_or_worse_fails(arguments, expected, workspace, upgrade):
    workspace.write("main.py", PROGRAM)
    workspace.write("other.py", PLAIN_FAULT)
    assert upgrade(*arguments.split()) == expected


def test_people_see_before_and_after(workspace, run):
    workspace.write("main.py", PROGRAM)
    lines = run("upgrade", "2.7", "2.13")[1].splitlines()
    assert [line for line in lines if line.startswith(("Gone", "Worse", "New", "  torch"))] == [
        "Gone on torch 2.13 (1)",
        "Worse on torch 2.13 (1)",
        "  torch 2.7: nothing is compiled (warning) -> torch 2.13: crash (error)",
        "New on torch 2.13 (1)",
        "  torch 2.7: no finding -> torch 2.13: crash (error)",
    ]
    assert lines[-1] == (
        "From torch 2.7 to 2.13: 1 new, 1 worse, 1 gone in 1 file "
        "(1 finding on both; scope compiled; 2 compile sites)"
    )


def test_fullgraph_counts(workspace, upgrade):
    workspace.write("main.py", PLAIN_FAULT.replace("compile", "compile(fullgraph=True)"))
    assert upgrade("2.7", "2.13") == (0, [], ["DYN202"], [])
    assert upgrade("2.13", "2.7") == (1, ["DYN202"], [], [])


def test_comments_hide_and_the_settings_of_check_do_not(workspace, run, upgrade):
    workspace.write("main.py", PROGRAM.replace("if model:", "if model:  # noqa: DYN504"))
    settings = 'baseline = "accepted.txt"\nfail-on = "never"\ntorch-version = "all"\noutput = "out"'
    workspace.write("pyproject.toml", f"[tool.dynamolint]\n{settings}\n")
    assert run("--write-baseline")[0] == 0
    assert upgrade("2.7", "2.13") == (1, [], ["DYN101"], ["DYN108"])
    assert "hidden: 1 suppressed" in run("upgrade", "2.7", "2.13")[1]


def test_it_says_what_was_not_checked(workspace, run):
    workspace.write("main.py", "import torch, zoo\ntorch.compile(zoo.make())(torch.ones(1))\n")
    workspace.write("broken.py", "def (")
    status, out, _ = run("upgrade", "2.7", "2.99")
    assert status == 0
    assert "no change in 2 files, with 2 parts not checked" in out
    assert "torch 2.99 has not been measured" in out
    status, _, err = run("upgrade", "2.7", "2.13", "--format", "json", "--fail-on-unchecked")
    assert status == 1
    assert "not checked: broken.py:1" in err
    assert "not checked: main.py:2" in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("2.7", "required: TO"),
        ("2.7 src", "TO must be one torch release"),
        (">=2.7 2.13", "FROM must be one torch release"),
        ("all 2.13", "FROM must be one torch release"),
        ("1.13 2.7", "unknown torch release `1.13`; did you mean `2.0`?"),
        ("2.7 2.13 --torch-version 2.8", "unrecognized arguments"),
    ],
)
def test_bad_releases(arguments, words, run):
    status, out, err = run("upgrade", *arguments.split())
    assert (status, out) == (2, "")
    assert words in err


def test_one_walk_serves_both_releases(workspace, upgrade, monkeypatch):
    workspace.write("main.py", PROGRAM)
    walks, survey = [], Surveyor.survey
    monkeypatch.setattr(Surveyor, "survey", lambda *given: walks.append(1) or survey(*given))
    upgrade("2.7", "2.13")
    assert walks == [1]


def test_in_an_environment_each_release_takes_its_own_way(workspace, env, upgrade):
    env.install("torch", version="2.7.1", requires=())
    workspace.write(
        "main.py",
        """\
        import torch
        from importlib.metadata import version
        from packaging.version import Version

        IS_RECENT = Version(version("torch")) >= Version("2.10")

        @torch.compile
        def step(x):
            if IS_RECENT:
                print(x)
            return x + 1
        """,
    )
    status, new, gone, changed = upgrade("installed", "2.13")
    assert (status, len(new), gone, changed) == (1, 1, [], [])
    assert upgrade("2.13", "installed") == (0, [], new, [])


def test_statistics(workspace, run):
    workspace.write("main.py", PROGRAM)
    workspace.write("other.py", PLAIN_FAULT)
    flags = ("--torch-version", "2.13", "--statistics", "--format")
    status, out, _ = run(*flags, "full")
    assert status == 1
    assert out.splitlines()[:-2] == [
        "2  DYN202  tensor-to-number      2 warnings",
        "1  DYN108  scripted-module       1 error",
        "1  DYN504  wrapper-as-container  1 error",
    ]
    assert out.splitlines()[-2].startswith("2 errors, 2 warnings in 2 files")
    printed = json.loads(run(*flags, "json")[1])
    assert printed.pop("statistics")[0] == {
        "code": "DYN202",
        "rule": "tensor-to-number",
        "count": 2,
    }
    assert printed == json.loads(run(*flags[:2], "--format", "json")[1])
    for name in ("sarif", "gitlab", "github"):
        _, with_counts, err = run(*flags, name)
        assert with_counts == run(*flags[:2], "--format", name)[1]
        assert err.splitlines() == out.splitlines()[:-2]
    assert run("--statistics", "--select", "DYN8")[1].startswith("No findings in 2 files")
    assert run("--statistics", "--diff")[0] == 2
