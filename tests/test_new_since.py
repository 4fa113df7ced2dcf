"""`--new-since`, on real repositories."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from conftest import PLAIN_FAULT, Workspace
from dynamolint.frontends.cli import main
from environments import NET, USER, Venv

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs links")

STEP = PLAIN_FAULT.removeprefix("import torch\n")
OTHER = STEP.replace("step", "other")
MODEL = "def step(x):\n    print(x)\n    return x + 1\n"
TRAIN = "import torch\nfrom model import step\n\ntorch.compile(step)(torch.ones(1))\n"
LOST = "import torch, zoo\n\ntorch.compile(zoo.make())(torch.ones(1))\n"


class Repository(Workspace):
    def __init__(self, root, capsys):
        super().__init__(root)
        self._capsys = capsys

    def git(self, words, folder="."):
        settings = "-c user.name=test -c user.email=test@localhost -c protocol.file.allow=always"
        command = ["git", *settings.split(), *words.split()]
        done = subprocess.run(command, cwd=self.root / folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def change(self, files):
        for name, text in files.items():
            (self.root / name).unlink() if text is None else self.write(name, text)

    def commit(self, files, folder="."):
        self.change(files)
        self.git("add -A", folder)
        self.git("commit --allow-empty -m test", folder)

    def check(self, *arguments, since="main"):
        status = main([f"--new-since={since}", "--jobs=1", *map(str, arguments)])
        return status, *self._capsys.readouterr()

    def report(self, *arguments, since="main"):
        status, out, err = self.check("--format=json", *arguments, since=since)
        assert status in (0, 1), err
        return json.loads(out)

    def new(self, *arguments, since="main"):
        return [
            f"{f['path']}:{f['line']}" for f in self.report(*arguments, since=since)["findings"]
        ]


@pytest.fixture
def repo(tmp_path, monkeypatch, capsys):
    repository = Repository(tmp_path / "the répo", capsys)
    repository.root.mkdir()
    repository.git("init -b main")
    monkeypatch.chdir(repository.root)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return repository


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def settings(text):
    return {"pyproject.toml": f"[tool.dynamolint]\n{text}\n"}


TWICE = PLAIN_FAULT.replace("    return", "    x = x + 1\n    x = x * x.max().item()\n    return")
HELPED = "import torch\nfrom b import scaled\n@torch.compile\ndef step(x):\n    return scaled(x)\n"
HELPER = "def scaled(x):\n    return x * x.max().item()\n"
FORMATTED = "\ufeffimport torch\r\n@torch.compile\r\ndef step(x):\r\n\treturn (\r\n\t\tx*x.max().item()  # why\r\n\t)\r\n"
EDITS = {
    "nothing": ({}, []),
    "formatted": ({"a.py": FORMATTED}, []),
    "line edited": ({"a.py": PLAIN_FAULT.replace("x * x", "2 + x * x")}, []),
    "function renamed": ({"a.py": PLAIN_FAULT.replace("step", "go").replace("x *", "x /")}, []),
    "file renamed": ({"a.py": None, "pkg/b é.py": PLAIN_FAULT}, []),
    "renamed and edited": ({"a.py": None, "b.py": PLAIN_FAULT.replace("x *", "x /")}, []),
    "moved to a helper": ({"a.py": HELPED, "b.py": HELPER}, []),
    "moved to a notebook": ({"a.py": None, "b.ipynb": notebook("import torch", STEP)}, []),
    "copied below": ({"a.py": PLAIN_FAULT + OTHER}, ["a.py:11"]),
    "copied above": ({"a.py": f"import torch\n{OTHER}{STEP}"}, ["a.py:6"]),
    "copied in its function": ({"a.py": TWICE}, ["a.py:7"]),
    "copied to a file": ({"0.py": PLAIN_FAULT}, ["0.py:6"]),
    "renamed and copied": ({"a.py": None, "b.py": PLAIN_FAULT, "c.py": PLAIN_FAULT}, ["c.py:6"]),
    "copied, and the first suppressed": (
        {"a.py": PLAIN_FAULT.replace("item()", "item()  # noqa") + OTHER},
        ["a.py:11"],
    ),
    "another fault in its place": ({"a.py": PLAIN_FAULT.replace("max", "min")}, ["a.py:6"]),
    "mended, and its like elsewhere": (
        {"a.py": "", "b.py": "import torch\n" + OTHER.replace("x *", "x -")},
        ["b.py:6"],
    ),
    "broken": ({"b.py": "def ("}, ["b.py:1"]),
}


@pytest.mark.parametrize("name", EDITS)
def test_edits(name, repo):
    files, expected = EDITS[name]
    repo.commit({"a.py": PLAIN_FAULT})
    repo.change(files)
    assert repo.new() == expected


def test_named_paths_see_moves_and_copies(repo):
    repo.commit({"a.py": PLAIN_FAULT, ".hidden/h.py": PLAIN_FAULT})
    repo.change({"new/b.py": PLAIN_FAULT})
    assert repo.new("new/b.py") == repo.new("new", "--isolated") == ["new/b.py:6"]
    assert repo.new(".hidden/h.py") == []
    repo.change({"a.py": "import torch\n"})
    assert repo.new("new/b.py") == repo.new("new", "--isolated") == []


@pytest.mark.parametrize(
    ("before", "ending"),
    [
        (TRAIN, "(worse than at main, where it is a warning)"),
        ("import torch\ntorch.compile(torch.sin)\n", "`print`"),
    ],
)
def test_a_change_in_one_file_makes_another_fail(before, ending, repo):
    repo.commit({"model.py": MODEL, "train.py": before})
    repo.change({"train.py": TRAIN.replace("(step)", "(step, fullgraph=True)")})
    (finding,) = repo.report("model.py")["findings"]
    assert (finding["path"], finding["severity"]) == ("model.py", "error")
    assert ending in finding["message"]
    repo.commit({"train.py": TRAIN.replace("(step)", "(step, fullgraph=True)")})
    repo.change({"train.py": TRAIN})
    assert repo.new() == []


def test_the_first_compile_site_makes_an_assumed_fault_worse(repo):
    repo.commit({"zoo.py": NET})
    repo.change({"train.py": USER})
    (finding,) = repo.report()["findings"]
    assert finding["message"].endswith("(worse than at main, where it is assumed)")


def test_a_deleted_error_does_not_excuse_a_worse_twin(repo):
    strict = "compile(fullgraph=True)"
    old = "import torch\n@torch.compile\ndef step(x):\n    print(x)\n"
    repo.commit({"a.py": old, "b.py": old.replace("compile", strict)})
    repo.change({"a.py": old.replace("compile", strict), "b.py": None})
    assert repo.new() == ["a.py:4"]


def test_the_summary_counts_what_is_hidden(repo):
    repo.commit({"a.py": PLAIN_FAULT})
    status, out, _ = repo.check()
    assert (status, out.splitlines()[1:]) == (0, ["hidden: 1 already at main"])
    assert out.startswith("Nothing new since main in 1 file (")
    repo.change({"b.py": PLAIN_FAULT})
    status, out, _ = repo.check("--statistics")
    assert status == 1
    assert out.startswith("1  DYN202  tensor-to-number  1 warning\n1 warning new since main in 2")
    assert repo.report()["hidden"]["not_new"] == 1


def test_nothing_is_written_or_run(repo, tmp_path, monkeypatch):
    attributes = "*.py filter=spy export-ignore\n"
    repo.commit({"a.py": PLAIN_FAULT, ".gitattributes": attributes})
    repo.change({"b.py": PLAIN_FAULT})
    repo.git("add b.py")
    repo.change({"a.py": "\n" + PLAIN_FAULT})
    spy = 'filter "spy"]\nclean = touch ran\nsmudge = touch ran\n[core]\nfsmonitor = touch ran\n'
    with (repo.root / ".git/config").open("a") as config:
        config.write(f"[{spy}")
    repo.check()

    def state():
        files = (path for path in tmp_path.rglob("*") if ".dynamolint_cache" not in path.parts)
        return {p: p.is_file() and (p.read_bytes(), p.stat().st_mtime_ns) for p in files}

    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    before = state()
    assert repo.new() == ["b.py:6"]
    assert state() == before
    assert not (repo.root / "ran").exists()
    assert "scratch" not in (repo.root / ".dynamolint_cache/results.msgpack").read_text("latin-1")


def test_odd_files_at_the_revision(repo):
    kept = repo.write("../outer-ignores", "*.log\n")
    links = {".gitignore": "../outer-ignores", "loop.py": "loop.py", "lost": "gone", "up": ".."}
    for name, target in links.items():
        (repo.root / name).symlink_to(target)
    odd = {'new\nline "[*].py': PLAIN_FAULT, "folder.py/a.py": PLAIN_FAULT}
    repo.commit(odd | {"huge.py": "#" * 5_000_001, "latin.py": b"\xe9"})
    repo.change({"b.py": PLAIN_FAULT})
    assert repo.new() == ["b.py:6"]
    assert kept.read_text() == "*.log\n"


def test_an_empty_revision_and_a_second_worktree(repo, monkeypatch):
    repo.commit({})
    repo.commit({"a.py": PLAIN_FAULT})
    repo.git("worktree add ../second")
    monkeypatch.chdir(repo.root.parent / "second")
    assert (repo.new(), repo.new(since="main~1")) == ([], ["a.py:6"])


def test_a_branch_is_not_blamed_for_what_happened_on_the_other(repo):
    repo.commit({"mended.py": PLAIN_FAULT})
    repo.git("branch topic")
    repo.commit({"mended.py": "", "picked.py": PLAIN_FAULT.replace("max", "sum")})
    repo.git("checkout topic")
    repo.commit({"picked.py": PLAIN_FAULT.replace("max", "sum")})
    repo.change({"own.py": PLAIN_FAULT.replace("max", "min")})
    assert repo.new() == ["own.py:6"]


def test_projects_in_folders(repo, monkeypatch):
    files = {"one/pyproject.toml": "", "one/a.py": PLAIN_FAULT, "two/setup.cfg": ""}
    repo.commit(files | {"two/model.py": MODEL, "two/train.py": TRAIN})
    repo.git("mv one first")
    repo.change({"three/setup.cfg": "", "three/model.py": MODEL, "three/train.py": TRAIN})
    assert repo.new() == repo.new("three", "first") == ["three/model.py:2"]
    (repo.root.parent / "link").symlink_to(repo.root / "two")
    assert repo.new("../link") == []
    monkeypatch.chdir(repo.root / "first")
    assert repo.new() == repo.new("--isolated") == []


def test_a_project_that_git_ignores_has_no_past(repo):
    repo.commit({".gitignore": "scratch/\nforced.py\n"})
    repo.change({"scratch/setup.cfg": "", "scratch/a.py": PLAIN_FAULT, "forced.py": PLAIN_FAULT})
    repo.git("add -f forced.py")
    repo.commit({})
    assert (repo.new(), repo.new("scratch")) == ([], ["scratch/a.py:6"])


def test_the_revision_has_its_own_releases(repo):
    program = PLAIN_FAULT.replace("compile", "compile(fullgraph=True)")
    repo.commit({"a.py": program, "requirements.txt": "torch==2.13.0\n"})
    repo.change({"requirements.txt": "torch==2.7.1\n"})
    report = repo.report()
    assert (len(report["findings"]), report["notices"]) == (
        1,
        ["at main, the target was torch 2.13"],
    )
    assert repo.new("--torch-version", "2.7") == []


@pytest.mark.parametrize(
    "old",
    [
        'ignore = ["DYN202"]',
        'exclude = ["a.py"]',
        'baseline = "gone.txt"',
        'environment = "gone"\nsearch-paths = ["gone"]',
        'entry-points = ["gone.Net"]',
        'torch-version = "nine"',
        "not toml",
    ],
)
def test_other_settings_at_the_revision_make_nothing_new(old, repo):
    repo.commit({"a.py": PLAIN_FAULT} | settings(old))
    repo.change({"b.py": "def fresh(x):\n    print(x)\n"} | settings('entry-points = ["b.fresh"]'))
    report = repo.report()
    assert [f["path"] for f in report["findings"]] == ["b.py"]
    assert not any(tempfile.gettempdir() in notice for notice in report["notices"])


def test_config_files_are_those_of_the_revision(repo):
    program = """\
        import torch, yaml
        from lightning.pytorch.cli import instantiate_class
        import hydra

        @hydra.main(config_path="conf", config_name="run")
        def main(cfg):
            torch.compile(hydra.utils.instantiate(cfg.model))(torch.ones(1))
        """
    zoo = NET + "\n\nclass Plain(nn.Module):\n    def forward(self, x):\n        return x\n"
    repo.commit(
        {"train.py": program, "zoo.py": zoo, "conf/run.yaml": "model: {_target_: zoo.Plain}"}
    )
    repo.change({"conf/run.yaml": "model: {_target_: zoo.Net}"})
    assert repo.new() == ["zoo.py:7"]
    repo.commit({})
    assert repo.new() == []


def test_notebooks(repo):
    repo.commit({"a.ipynb": notebook("import torch", STEP)})
    repo.change({"a.ipynb": notebook("!echo (", "import torch", OTHER, STEP)})
    assert [f["cell"] for f in repo.report()["findings"]] == [3]


@pytest.mark.parametrize("home", ["environment", "outside", "ignored", "link", "sys.path"])
def test_libraries_without_a_history_are_the_same_on_both_sides(home, repo, tmp_path):
    files = {"train.py": USER, ".gitignore": ".venv\nvendor/\n"}
    repo.write("../lib/zoo.py", NET)
    if home == "environment":
        Venv(repo.root / ".venv").install("zoo", {"zoo.py": NET})
        files |= settings('environment = ".venv"')
    elif home == "sys.path":
        files["train.py"] = f"import sys\nsys.path.append('../lib')\n{USER}"
    elif home == "link":
        (repo.root / "zoo.py").symlink_to("../lib/zoo.py")
    else:
        repo.write("vendor/zoo.py", NET)
        files |= settings(f'search-paths = ["{"vendor" if home == "ignored" else "../lib"}"]')
    repo.commit(files)
    repo.change({"train.py": files["train.py"].replace("ones(1)", "ones(2)")})
    report = repo.report()
    assert (report["findings"], report["hidden"]["not_new"]) == ([], 1)
    assert (tmp_path / "lib/zoo.py").read_text() == NET


def test_an_editable_install_leads_to_the_code_as_it_was(repo):
    env = Venv(repo.root / ".venv")
    (env.site / "zoo.pth").write_text(str(repo.root / "libs/python"))
    clean = NET.replace(".item()", "")
    files = {"app/train.py": USER, "app/setup.cfg": "", "libs/python/zoo.py": clean}
    repo.commit(files | {".gitignore": ".venv\n"})
    repo.change({"libs/python/zoo.py": NET})
    assert repo.new("app", "--environment", ".venv") == ["app/train.py:4"]
    repo.commit({})
    assert repo.new("app", "--environment", ".venv") == []


def test_submodules(repo, monkeypatch):
    repo.git("init -b trunk ../inner")
    repo.commit({"../inner/a.py": PLAIN_FAULT}, "../inner")
    repo.git("submodule add ../inner module")
    repo.commit({})
    repo.commit({"module/b.py": PLAIN_FAULT}, "module")
    assert repo.new() == repo.new("module") == ["module/b.py:6"]
    repo.git(f"update-index --cacheinfo 160000,{'1' * 40},module")
    repo.git("commit -m lost")
    (notice,) = repo.report()["notices"]
    assert f"`git fetch origin {'1' * 40}`" in notice
    monkeypatch.chdir(repo.root / "module")
    assert repo.new(since="origin/trunk") == ["b.py:6"]


def test_only_new_unchecked_parts_fail(repo):
    repo.commit({"a.py": LOST})
    repo.change({"a.py": None, "moved.py": "\n" + LOST})
    assert len(repo.report()["unchecked"]) == 1
    status, out, _ = repo.check("--fail-on-unchecked")
    assert status == 0
    assert "not checked, as at main: moved.py:4" in out
    repo.change({"new.py": LOST.replace("make", "load")})
    assert repo.check("--fail-on-unchecked")[0] == 1
    assert [one["path"] for one in repo.report("--fail-on-unchecked")["unchecked"]] == ["new.py"]


def test_a_baseline_and_the_revision_do_not_each_hide_a_copy(repo):
    repo.commit({"a.py": PLAIN_FAULT} | settings('baseline = "accepted.txt"'))
    assert main(["--write-baseline", "--jobs=1"]) == 0
    repo.change({"a.py": f"import torch\n{OTHER}{STEP}"})
    assert len(repo.new()) == 1
    assert repo.check("--write-baseline")[0] == 2


def test_only_new_findings_are_fixed(repo):
    program = "import torch\n@torch.compile\ndef step(x):\n    return x * x.max().item()\n"
    repo.commit({"a.py": program})
    repo.change({"b.py": program})
    status, out, _ = repo.check("--fix", "--unsafe-fixes")
    assert (status, out.startswith("Nothing new since main")) == (0, True)
    assert (repo.root / "a.py").read_text() == program
    assert "item" not in (repo.root / "b.py").read_text()


def test_standard_input(repo, monkeypatch):
    repo.commit({"a.py": PLAIN_FAULT})
    for name, text, expected in [
        ("a.py", PLAIN_FAULT.replace("step", "go"), []),
        ("a.py", PLAIN_FAULT + OTHER, ["a.py:11"]),
        ("b.py", PLAIN_FAULT, ["b.py:6"]),
    ]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert repo.new("-", "--stdin-filename", name) == expected


@pytest.mark.parametrize("since", ["", "--output=x", "-p", "main...HEAD", "nowhere", "main:a.py"])
def test_what_is_no_revision(since, repo):
    repo.commit({"a.py": ""})
    status, out, err = repo.check(since=since)
    assert (status, out) == (2, "")
    assert f"`{since}`" in err


def test_without_git_or_a_repository(repo, monkeypatch):
    repo.commit({"a.py": PLAIN_FAULT})
    monkeypatch.setenv("PATH", os.devnull)
    assert repo.check()[::2] == (
        2,
        f"dynamolint: --new-since cannot read the repository at `{repo.root}`: git is not installed\n",
    )
    shutil.rmtree(repo.root / ".git")
    assert "needs a git repository" in repo.check()[2]


@pytest.mark.parametrize(
    ("clone", "since"),
    [
        ("--depth=1", "origin/main"),
        ("--depth=1", "main"),
        ("--depth=1", "HEAD~1"),
        ("--depth=1", None),
        ("--filter=blob:none", "origin/main"),
    ],
)
def test_the_advice_of_an_incomplete_clone_works(clone, since, repo, monkeypatch):
    repo.commit({"a.py": PLAIN_FAULT})
    since = since or repo.git("rev-parse HEAD")
    repo.git("checkout -b topic")
    repo.commit({"a.py": PLAIN_FAULT + OTHER})
    repo.git("config uploadpack.allowFilter true")
    repo.git(f"clone {clone} {repo.root.as_uri()} ../clone")
    monkeypatch.chdir(repo.root.parent / "clone")
    status, _, err = repo.check(since=since)
    assert status == 2
    repo.git(err.partition("`git ")[2].partition("`")[0], "../clone")
    assert repo.new(since=since) == ["a.py:11"]


def test_a_sparse_checkout_needs_only_its_own_files(repo, monkeypatch):
    repo.commit({"in/a.py": PLAIN_FAULT, "out/b.py": "\n" + PLAIN_FAULT})
    repo.git("config uploadpack.allowFilter true")
    repo.git(f"clone --filter=blob:none --sparse {repo.root.as_uri()} ../clone")
    repo.git("sparse-checkout set in", "../clone")
    monkeypatch.chdir(repo.root.parent / "clone")
    repo.write("../clone/in/c.py", PLAIN_FAULT)
    assert repo.new() == ["in/c.py:6"]
