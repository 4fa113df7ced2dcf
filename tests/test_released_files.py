"""Settings and baselines as releases wrote and read them. The samples must never be edited."""

import json
from pathlib import Path

import pytest

import dynamolint
from conftest import PLAIN_FAULT

SAMPLES = Path(__file__).parent / "released"
ZOO = """\
import helpers, trainer

def plain(x):
    print(x)
    return helpers.scale(x) if x.sum() > 0 else x

def strict(x):
    return x * x.min().item()

@trainer.maybe_compile
def wrapped(x):
    return x * x.sum().item()
"""


def sample(name):
    return (SAMPLES / f"{name}.txt").read_bytes()


@pytest.fixture
def accepted(workspace):
    """The project for which the sample baselines were written."""
    workspace.write("main.py", PLAIN_FAULT)
    workspace.write("my zoo/mod\N{LATIN SMALL LETTER E WITH GRAVE}le.py", sample("model.py"))
    workspace.write("setup.cfg", "[dynamolint]\nbaseline = known\ntorch-version = 2.7\n")
    return workspace


def lines(workspace):
    return (workspace.root / "known").read_text().splitlines()


@pytest.mark.parametrize("name", ["pyproject.toml", "setup.cfg"])
def test_every_setting(name, workspace):
    workspace.write(name, sample(name))
    workspace.write("known.txt", "# dynamolint baseline, format 1\nmain.py DYN202 beb8b21e12707854")
    for path in ("main.py", "third_party/other.py"):
        workspace.write(path, PLAIN_FAULT)
    workspace.write("tests/test_it.py", PLAIN_FAULT.replace("x * x.max().item()", "print(x)"))
    workspace.write("vendor/helpers.py", "def scale(x):\n    return x * x.mean().item()\n")
    workspace.write("zoo.py", ZOO)
    assert (workspace.run().returncode, workspace.run("--ignore", "DYN2").returncode) == (1, 0)
    assert workspace.run().stdout == ""
    report = json.loads((workspace.root / "reports/lint.json").read_text())
    assert (report["torch"], report["hidden"]["baseline"]) == (["2.7", "2.8", "2.9"], 1)
    assert [(f["path"], f["line"], f["code"], f["severity"]) for f in report["findings"]] == [
        ("zoo.py", 4, "DYN301", "warning"),
        ("zoo.py", 5, "DYN202", "warning"),
        ("zoo.py", 8, "DYN202", "error"),
        ("zoo.py", 12, "DYN202", "warning"),
    ]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(("version", "notices"), [(1, 1), (2, 0)])
def test_each_baseline_accepts_its_project(version, notices, line_end, accepted):
    accepted.write("known", sample(f"baseline-{version}").replace(b"\n", line_end))
    report = dynamolint.check()
    assert (report.findings, report.hidden.baseline, len(report.notices)) == ((), 5, notices)


def test_format_1_accepts_any_severity_and_says_how_to_upgrade(accepted):
    accepted.write("known", sample("baseline-1"))
    accepted.write("main.py", PLAIN_FAULT.replace("compile", "compile(fullgraph=True)"))
    done = accepted.run()
    assert done.returncode == 0
    assert "known has 5 baseline entries from format 1, accepting any severity" in done.stdout
    assert "to upgrade, run --write-baseline" in done.stdout


def test_format_1_accepts_the_first_of_equal_findings(accepted):
    accepted.write("known", sample("baseline-1"))
    strict = PLAIN_FAULT.replace("compile", "compile(fullgraph=True)").replace("step", "other")
    accepted.write("main.py", PLAIN_FAULT + strict)
    assert [(f.line, f.severity) for f in dynamolint.check().findings] == [(12, "error")]


def test_format_1_is_upgraded_in_parts_without_loss(accepted):
    accepted.write("known", sample("baseline-1"))
    _, _, *others = lines(accepted)
    done = accepted.run("--write-baseline", "main.py")
    assert "4 baseline entries from format 1" in done.stderr
    assert lines(accepted) == [
        "# dynamolint baseline, format 2",
        "main.py DYN202 beb8b21e12707854 warning",
        *(f"{line} any" for line in others),
    ]
    accepted.run("--write-baseline", "--select", "DYN3")
    assert [line.split()[1] for line in lines(accepted) if line.endswith("any")] == ["DYN202"] * 2
    assert dynamolint.check().findings == ()
    accepted.run("--write-baseline")
    assert lines(accepted) == sample("baseline-2").decode().splitlines()
