"""The baseline. Files of each format are in test_released_files.py."""

import itertools
import json

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from dynamolint.frontends.cli import main

HEADER = "# dynamolint baseline, format 2\n"
ENTRY = "main.py DYN202 beb8b21e12707854"
FAULTS = {
    "warning": PLAIN_FAULT,
    "error": PLAIN_FAULT.replace("compile", "compile(fullgraph=True)"),
}
WORSE = "(worse than the baseline's warning)"


@pytest.fixture
def project(workspace):
    workspace.write("setup.cfg", "[dynamolint]\nbaseline = known\ntorch-version = 2.7\n")
    workspace.write("main.py", PLAIN_FAULT)
    workspace.write("known", f"{HEADER}{ENTRY} warning\n")
    return workspace


def files_in(path):
    return [line.split()[0] for line in path.read_text().splitlines()[1:]]


def test_it_survives_moving_and_formatting_but_not_new_findings(project):
    moved = "\n\n" + PLAIN_FAULT.replace(
        "x.max().item()", "(\n        x.max()  # why\n        .item( )\n    )"
    )
    project.write("main.py", moved)
    report = dynamolint.check()
    assert (report.findings, report.hidden.baseline, report.notices) == ((), 1, ())
    project.write("main.py", moved + PLAIN_FAULT[14:].replace("step", "other"))
    assert len(dynamolint.check().findings) == 1


@pytest.mark.parametrize("name", ["full", "concise", "json", "github", "gitlab", "sarif"])
def test_a_finding_that_got_worse_fails_and_says_so(name, project, capsys):
    project.write("main.py", FAULTS["error"])
    assert main(["--format", name]) == 1
    printed = capsys.readouterr()
    assert WORSE in printed.out
    assert "matching nothing" not in printed.out + printed.err


def test_flake8_shows_what_got_worse_and_is_not_failed_by_an_unused_entry(project):
    project.write("main.py", FAULTS["error"])
    assert project.run("--select=DYN", module="flake8").stdout.endswith(f"{WORSE}\n")
    project.write("main.py", "")
    assert project.run("--select=DYN", module="flake8").returncode == 0


@pytest.mark.parametrize(
    ("accepted", "found", "shown", "is_stale"),
    [
        ("error", "warning", [], False),
        ("note", "warning", [("warning", "note")], False),
        ("warning error", "warning error", [], False),
        ("warning", "warning error", [("error", None)], False),
        ("error", "warning error", [("warning", None)], False),
        ("warning warning", "warning error", [("error", "warning")], False),
        ("warning error", "error error", [("error", "warning")], False),
        ("warning error", "warning", [], True),
        ("note warning", "error", [("error", "warning")], True),
        ("warning any", "warning error", [], False),
    ],
)
def test_equal_findings_match_in_any_order(accepted, found, shown, is_stale, project):
    orders = (set(itertools.permutations(words.split())) for words in (accepted, found))
    for entries, severities in itertools.product(*orders):
        project.write("known", HEADER + "".join(f"{ENTRY} {entry}\n" for entry in entries))
        functions = (FAULTS[s].replace("step", f"step{n}") for n, s in enumerate(severities))
        project.write("main.py", "".join(functions))
        report = dynamolint.check()
        assert [
            (f.severity, f.message.partition("baseline's ")[2][:-1] or None)
            for f in report.findings
        ] == shown
        assert any("matching nothing" in notice for notice in report.notices) == is_stale


@pytest.mark.parametrize("name", ["full", "concise", "json", "github", "gitlab", "sarif"])
def test_an_entry_that_matches_nothing_is_a_notice(name, project, capsys):
    project.write("main.py", "")
    assert main(["--format", name, "--fail-on", "note"]) == 0
    printed = capsys.readouterr()
    notice = "known has 1 baseline entry matching nothing (main.py DYN202)"
    assert notice in (printed.err if name == "gitlab" else printed.out)
    if name == "gitlab":
        assert json.loads(printed.out) == []


@pytest.mark.parametrize(
    ("arguments", "setting", "text"),
    [
        (["other.py"], "", ""),
        (["--select", "DYN1"], "", ""),
        ([], "ignore = DYN202", ""),
        ([], "exclude = main.py", ""),
        ([], "per-file-ignores = main.py: DYN2", ""),
        ([], "ignore = DYN001", "def half("),
    ],
)
def test_an_entry_that_was_not_checked_is_not_reported_and_is_kept(
    arguments, setting, text, project, capsys
):
    project.write("main.py", text)
    project.write("other.py", "")
    project.write("setup.cfg", f"[dynamolint]\nbaseline = known\n{setting}\n")
    assert main([*arguments, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["notices"] == []
    assert main([*arguments, "--write-baseline"]) == 0
    assert (project.root / "known").read_text() == f"{HEADER}{ENTRY} warning\n"


def test_a_file_that_is_gone_is_reported_once_and_then_removed(project, capsys):
    (project.root / "main.py").unlink()
    for path in ("other.py", "nested/pyproject.toml", "nested/other.py"):
        project.write(path, "")
    main(["other.py", "nested", "--baseline", "known", "--format", "json"])
    (notice,) = json.loads(capsys.readouterr().out)["notices"]
    assert notice.startswith("known has 1 baseline entry whose file is gone (main.py DYN202)")
    main(["--write-baseline"])
    assert (project.root / "known").read_text() == HEADER


def test_a_failed_analysis_judges_no_entry(project, monkeypatch):
    monkeypatch.setattr("dynamolint.analysis.roots.walk_root", lambda run, root: 1 / 0)
    report = dynamolint.check(jobs=1)
    assert (bool(report.failures), report.notices) == (True, ())
    assert main(["--write-baseline", "--jobs", "1"]) == 2
    assert files_in(project.root / "known") == ["main.py"]


def test_writing_again_repeats_no_entry(project):
    project.write("broken.py", "def half(")
    for _ in range(2):
        main(["--write-baseline"])
        assert files_in(project.root / "known") == ["broken.py", "main.py"]


def test_a_nested_project_gets_its_own_baseline(project):
    project.write("nested/setup.cfg", "[dynamolint]\nbaseline = own\n")
    project.write("nested/inner.py", PLAIN_FAULT)
    assert (main(["--write-baseline"]), main([])) == (0, 0)
    assert files_in(project.root / "known") == ["main.py"]
    assert files_in(project.root / "nested/own") == ["inner.py"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("notes\n", "not a baseline"),
        ("# dynamolint baseline, format 2 (ours)\n", "does not begin with"),
        ("# dynamolint baseline, format 3\n", "newer dynamolint"),
        (f"{HEADER}<<<<<<< HEAD\n", "known:2: this line of the baseline is a merge conflict"),
        (f"{HEADER}{ENTRY}\n", "known:2: this line of the baseline must end in a severity"),
        (f"{HEADER}{ENTRY} warn\n", "must end in a severity: note, warning, error, any"),
        (f"# dynamolint baseline, format 1\n{ENTRY} warning\n", "the header says format 1"),
    ],
)
def test_a_bad_baseline_is_refused_and_left_alone(content, cause, project, capsys):
    known = project.write("known", content)
    for arguments in ([], ["--write-baseline"]):
        assert main(arguments) == 2
        assert cause in capsys.readouterr().err
        assert known.read_text() == content
