"""The CI formats give paths from the repository's root, and the GitHub Action prints them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from conftest import PLAIN_FAULT, copy_checkout
from dynamolint.frontends.cli import main

ROOT = Path(__file__).parent.parent
FORMATS = ("github", "gitlab", "sarif")
LAYERS = "def step(x):\n    return x * x.max().item()\n"
TRAIN = "import torch\nfrom net.layers import step\nfast = torch.compile(step)\n"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs links and bash")


def git(folder, words):
    settings = "-c user.name=test -c user.email=test@localhost -c protocol.file.allow=always"
    command = ["git", *settings.split(), *words.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    """Its project lies below its root."""
    files = {"pyproject.toml": "", "train.py": TRAIN, "net/layers.py": LAYERS, "a.py": PLAIN_FAULT}
    for name, text in files.items():
        path = tmp_path / "repository/ml" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for words in ("init", "add .", "commit -m test"):
        git(tmp_path / "repository", words)
    return tmp_path / "repository"


@pytest.fixture
def printed(monkeypatch, capsys):
    def run(folder, path):
        monkeypatch.chdir(folder)
        reports = {}
        for name in FORMATS:
            assert main([str(path), "--format", name, "--torch-version", "2.13"]) == 1
            reports[name] = capsys.readouterr().out
        return reports

    return run


def paths(reports):
    return [row["location"]["path"] for row in json.loads(reports["gitlab"])]


def test_paths_and_fingerprints_from_the_root(repository, printed):
    reports = printed(repository, ".")
    assert paths(reports) == ["ml/a.py", "ml/net/layers.py"]
    assert ",file=ml/net/layers.py," in reports["github"]
    assert "compiled at ml/train.py:3" in reports["github"]
    results = json.loads(reports["sarif"])["runs"][0]["results"]
    steps = results[1]["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [s["location"]["physicalLocation"]["artifactLocation"]["uri"] for s in steps] == [
        "ml/train.py",
        "ml/net/layers.py",
    ]
    released = ["18bbc8c5ea66d3ca894a8e64d92a75ca", "8261f73d2ffdc932c5450509d7d338c6"]
    assert [row["fingerprint"] for row in json.loads(reports["gitlab"])] == released
    assert [result["partialFingerprints"]["dynamolint/v1"] for result in results] == released


@pytest.mark.parametrize(
    ("folder", "path"),
    [
        ("repository/ml", "."),
        ("repository/ml/net", ".."),
        (".", "repository"),
        ("link", "."),
        ("link", "{}/link"),
        (".", "link"),
        ("worktree/ml", "."),
        ("outer/module/ml", "."),
    ],
)
def test_the_working_directory_changes_nothing(folder, path, repository, printed, tmp_path):
    (tmp_path / "link").symlink_to(repository / "ml")
    git(repository, "worktree add ../worktree")
    git(tmp_path, "init outer")
    git(tmp_path / "outer", "submodule add ../repository module")
    assert printed(tmp_path / folder, path.format(tmp_path)) == printed(repository, ".")


def test_a_submodule_is_seen_from_the_repository_that_the_tool_runs_in(repository, printed):
    outer = repository.parent / "outer"
    git(outer.parent, "init outer")
    git(outer, "submodule add ../repository module")
    assert paths(printed(outer, ".")) == ["module/ml/a.py", "module/ml/net/layers.py"]


def test_without_a_repository_paths_start_at_the_working_directory(repository, printed):
    shutil.rmtree(repository / ".git")
    assert paths(printed(repository / "ml/net", "..")) == ["../a.py", "layers.py"]


def action(folder, arguments, **variables):
    """Run the Action's script as GitHub does, and with unset variables as errors."""
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    # macOS has bash 3.2, without these.
    script = "enable -n mapfile readarray 2>/dev/null || true\n" + script
    bash = os.environ.get("DYNAMOLINT_TEST_BASH", "bash")
    return subprocess.run(
        [bash, "--noprofile", "--norc", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "ARGS": arguments, **{k: str(v) for k, v in variables.items()}},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.long
def test_the_action_installs_and_annotates(repository, tmp_path):
    source = copy_checkout(tmp_path / "the action")
    for name in ("venv", "pip"):
        (repository / f"ml/{name}.py").write_text("raise SystemExit('the project was run')\n")
    done = action(
        repository / "ml",
        "net --torch-version '>=2.7, <2.14'",
        PYTHON=sys.executable,
        RUNNER_TEMP=tmp_path / "runner temp",
        GITHUB_ACTION_PATH=source,
    )
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::warning title=DYN202 tensor-to-number,file=ml/net/layers.py,")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", []),
        (" \n", []),
        ("'a b.py' \"c d\"\n  -n * $HOME\n", ["a b.py", "c d", "-n", "*", "$HOME"]),
        ("'unclosed", None),
    ],
)
def test_the_action_splits_its_arguments(arguments, words, repository, tmp_path):
    programs = tmp_path / "dynamolint/bin"
    programs.mkdir(parents=True)
    for name, body in (("python", "true"), ("dynamolint", "printf '%s\\n' \"$@\"")):
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    done = action(repository, arguments, PYTHON="true", RUNNER_TEMP=tmp_path, GITHUB_ACTION_PATH="")
    expected = (2, []) if words is None else (0, ["check", "--format", "github", *words])
    assert (done.returncode, done.stdout.splitlines()) == expected


@pytest.fixture
def pull_request(repository, tmp_path):
    """Return a function that checks out a ref, runs the Action, and returns its command's words.

    The branch adds a fault, and since it began, the base has mended one.
    """

    def hash_of(name):
        return subprocess.check_output(
            ["git", "rev-parse", name], cwd=repository, text=True
        ).strip()

    git(repository, "config uploadpack.allowFilter true")
    git(repository, "checkout -b base")
    git(repository, "checkout -b head")
    (repository / "ml/new.py").write_text(PLAIN_FAULT)
    (repository / "ml/train.py").write_text(f"\n{TRAIN}")
    for words in ("add .", "commit -m new", "checkout base", "rm ml/a.py", "commit -m mend"):
        git(repository, words)
    git(repository, "checkout -b merge")
    git(repository, "merge --no-ff head -m merge")
    programs = tmp_path / "dynamolint/bin"
    programs.mkdir(parents=True)
    for name, body in (("python", "true"), ("dynamolint", "printf '%s\\n' \"$@\"")):
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)

    def run(checkout, arguments=".", remote=repository, **variables):
        git(tmp_path, f"clone --single-branch {checkout} {repository.as_uri()} checkout")
        git(tmp_path / "checkout", f"remote set-url origin {remote.as_uri()}")
        usual = {"GITHUB_EVENT_NAME": "pull_request", "ONLY_NEW": "true"}
        usual |= {"BASE": hash_of("base"), "GITHUB_SHA": hash_of("merge")}
        usual |= {"PYTHON": "true", "RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": ""}
        done = action(tmp_path / "checkout", arguments, **usual | variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


CHECK = ["check", "--format", "github"]


@pytest.mark.parametrize(
    "checkout",
    [
        "-b merge --depth=1",
        "-b merge --depth=1 --filter=blob:none",
        "-b head --depth=1 --filter=blob:none",
        "-b head",
    ],
)
def test_on_a_pull_request_the_action_reports_what_is_new(
    checkout, pull_request, tmp_path, monkeypatch, capsys
):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    arguments = pull_request(checkout)
    monkeypatch.chdir(tmp_path / "checkout")
    assert main(arguments) == 1
    (annotation,) = capsys.readouterr().out.splitlines()
    assert ",file=ml/new.py," in annotation
    assert "--depth" in checkout or not (tmp_path / "checkout/.git/shallow").exists()


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (".", {"ONLY_NEW": "false"}),
        (".", {"GITHUB_EVENT_NAME": "push"}),
        ("--new-since HEAD", {}),
        ("--write-baseline", {}),
    ],
)
def test_otherwise_the_action_adds_no_revision(arguments, variables, pull_request):
    assert pull_request("-b merge --depth=1", arguments, **variables) == CHECK + arguments.split()


def test_without_the_base_the_action_warns_and_reports_everything(pull_request, tmp_path):
    warning, *arguments = pull_request("-b merge --depth=1", remote=tmp_path / "gone")
    assert (warning.startswith("::warning"), arguments) == (True, [*CHECK, "."])
