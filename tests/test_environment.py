"""`--environment` finds the packages that Python would, from the files alone."""

import json
import subprocess
import sys

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from dynamolint.frontends.editing import Editing
from environments import NET, USER, Venv, causes, check, install

FOUND = [("main.py", 4, "zoo/__init__.py", 7)]
ZOO = {"zoo/__init__.py": NET}
CLEAN = NET.replace(".item()", "")
# The finders are cut down to what makes the import work.
SETUPTOOLS_FINDER = """\
from __future__ import annotations
import sys
from importlib.util import spec_from_file_location
from pathlib import Path

MAPPING: dict[str, str] = {!r}

class _EditableFinder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            base = Path(MAPPING[name])
            file = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
            return spec_from_file_location(name, file)

def install():
    sys.meta_path.append(_EditableFinder)
"""
HATCH_FINDER = """\
from editables.redirector import RedirectingFinder as F
F.install()
F.map_module('zoo', {!r})
"""


@pytest.fixture(autouse=True)
def _program(workspace):
    workspace.write("main.py", USER)


@pytest.fixture
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("outside")


def name_environment(workspace, path):
    workspace.write("pyproject.toml", f"[tool.dynamolint]\nenvironment = '{path}'\n")


def with_setuptools_finder(mapping):
    finder = "__editable___zoo_1_0_finder"
    return {
        "__editable__.zoo-1.0.pth": f"import {finder}; {finder}.install()",
        f"{finder}.py": SETUPTOOLS_FINDER.format({k: str(v) for k, v in mapping.items()}),
    }


def ends(report):
    return [finding["trace"][-1]["path"] for finding in report["findings"]]


def test_the_help_names_the_flag_then_what_to_install_and_is_cleared(workspace, outside):
    env = Venv(outside)
    (item,) = workspace.json()["unchecked"]
    assert "name the environment that has `zoo` with --environment" in item["help"]
    (item,) = workspace.json("--environment", outside)["unchecked"]
    assert item["help"].startswith(f"install it in `../{outside.name}`")
    env.install("zoo", ZOO)
    report = workspace.json("--environment", outside)
    assert (ends(report), report["unchecked"], report["files"]) == (["zoo/__init__.py"], [], 1)


def test_the_setting_starts_at_the_root_and_the_flag_at_the_working_directory(workspace, env):
    env.install("zoo", ZOO)
    below = workspace.root / "below"
    Venv(below / ".venv").install("zoo", {"zoo.py": NET})
    assert ends(workspace.json("..", cwd=below)) == ["zoo/__init__.py"]
    assert ends(workspace.json("..", "--environment", ".venv", cwd=below)) == ["zoo.py"]


@pytest.mark.parametrize("name", ["setup.cfg", "home", "interpreter", "link"])
def test_other_ways_to_name_it(name, workspace, outside, monkeypatch):
    Venv(outside / "env").install("zoo", ZOO)
    monkeypatch.setenv("HOME", str(outside))
    (workspace.root / "link").symlink_to(outside / "env")
    if name == "setup.cfg":
        workspace.write(name, f"[dynamolint]\nenvironment = {outside}/env\n")
    else:
        paths = {"home": "~/env", "interpreter": outside / "env/bin/python", "link": "link"}
        name_environment(workspace, paths[name])
    assert causes(check()) == FOUND


@pytest.mark.parametrize(
    ("site", "marker"),
    [
        ("lib/python3.12/site-packages", "conda-meta/history"),
        ("lib/python3.13t/site-packages", "conda-meta/history"),
        ("Lib/site-packages", "conda-meta/history"),
        ("Lib/site-packages", "pyvenv.cfg"),
        ("lib64/python3.12/site-packages", "pyvenv.cfg"),
        ("lib/pypy3.10/site-packages", "pyvenv.cfg"),
        ("local/lib/python3.12/dist-packages", "bin/python3"),
    ],
)
def test_layouts(site, marker, workspace):
    install(workspace.root / "env" / site, "zoo", ZOO | {"zoo/own.py": PLAIN_FAULT})
    workspace.write(f"env/{marker}", "")
    name_environment(workspace, "env")
    assert causes(check()) == FOUND


def test_the_folders_of_other_pythons_are_passed_over(workspace, env):
    env.install("zoo", ZOO)
    for other in ("3.9", "3.99"):
        install(env.prefix / f"lib/python{other}/site-packages", "zoo", {"zoo.py": CLEAN})
    assert causes(check()) == FOUND


@pytest.mark.parametrize(("is_included", "expected"), [("true", FOUND), ("false", [])])
def test_system_packages_count_if_they_are_included(is_included, expected, workspace, outside):
    install(outside / "lib/python3.12/site-packages", "zoo", ZOO)
    (workspace.root / "env/lib/python3.12/site-packages").mkdir(parents=True)
    config = f"home = {outside}/bin\ninclude-system-site-packages = {is_included}\nversion = 3.12.1"
    workspace.write("env/pyvenv.cfg", config)
    name_environment(workspace, "env")
    assert causes(check()) == expected


@pytest.mark.parametrize("form", ["path", "site", "egg-link", "setuptools", "hatch"])
def test_editable_installs(form, env, outside):
    (outside / "zoo").mkdir()
    (outside / "zoo/__init__.py").write_text("from .nets import Net\n")
    (outside / "zoo/nets.py").write_text(NET)
    files = {
        "path": {"_zoo.pth": f"# a comment\n{outside}/gone\n{outside}\n"},
        "site": {"zoo.pth": f"import site; site.addsitedir({str(outside)!r})\n"},
        "egg-link": {"zoo.egg-link": f"{outside}\n."},
        "setuptools": with_setuptools_finder({"zoo": outside / "zoo"}),
        "hatch": {
            "_zoo.pth": "import _editable_impl_zoo",
            "_editable_impl_zoo.py": HATCH_FINDER.format(str(outside / "zoo/__init__.py")),
        },
    }
    env.install("zoo", files[form], requires=())
    assert causes(check()) == [("main.py", 4, "zoo/nets.py", 7)]
    (outside / "zoo/nets.py").write_text(CLEAN)
    assert check().findings == ()


def test_an_editable_package_whose_folders_have_other_names(env, outside):
    for path, text in {"lib/__init__.py": "from .nets import Net\n", "extra/all.py": NET}.items():
        (outside / path).parent.mkdir()
        (outside / path).write_text(text)
    mapping = {"zoo": outside / "lib", "zoo.nets": outside / "extra/all"}
    env.install("zoo", with_setuptools_finder(mapping))
    asked = "import importlib.util as u; print(u.find_spec('zoo').origin, end='')"
    origin = subprocess.check_output([env.prefix / "bin/python", "-c", asked], text=True)
    assert origin == str(outside / "lib/__init__.py")
    assert causes(check()) == [("main.py", 4, "zoo/nets.py", 7)]


def test_the_project_itself_is_no_library_when_it_is_installed_as_editable(workspace, env):
    workspace.write("src/zoo/__init__.py", NET)
    env.install("zoo", {"zoo.pth": str(workspace.root / "src")})
    (finding,) = check().findings
    assert (finding.path, finding.line, bool(finding.fix)) == ("src/zoo/__init__.py", 7, True)


def test_a_namespace_package_has_parts_in_several_folders(workspace, env, outside):
    install(outside, "acme-zoo", {"acme/zoo/__init__.py": NET})
    env.install("acme-core", {"acme/core.py": CLEAN, "acme.pth": str(outside)})
    workspace.write("main.py", USER.replace("zoo", "acme.zoo"))
    assert causes(check()) == [("main.py", 4, "acme/zoo/__init__.py", 7)]


@pytest.mark.parametrize("home", ["zoo.py", "vendor/zoo.py"])
def test_the_project_and_its_search_paths_come_first(home, workspace, env):
    env.install("zoo", ZOO)
    workspace.write("vendor/other.py", "")
    workspace.write(home, CLEAN)
    workspace.write(
        "pyproject.toml", "[tool.dynamolint]\nenvironment = '.venv'\nsearch-paths = ['vendor']"
    )
    report = check()
    assert (report.findings, report.unchecked) == ((), ())


def test_a_package_that_builds_models_need_not_require_torch(env):
    env.install("zoo", ZOO, requires=())
    assert causes(check()) == FOUND


def test_compiled_code_is_followed_into_a_package_that_builds_none(workspace, env):
    files = {"stats/__init__.py": "from .top import top\n"}
    env.install(
        "stats", files | {"stats/top.py": "def top(x):\n    return x.item()\n"}, requires=()
    )
    program = "import stats, torch\n@torch.compile\ndef step(x: torch.Tensor):\n    stats.top(x)\n"
    workspace.write("main.py", program)
    assert causes(check()) == [("main.py", 4, "stats/top.py", 2)]
    (env.site / "stats/top.py").write_text("def top(x):\n    return x\n")
    assert check().findings == ()


def test_installed_means_the_torch_of_the_environment(workspace, env):
    done = workspace.run("--torch-version", "installed")
    assert done.returncode == 2
    assert "torch is not installed in `.venv`" in done.stderr
    env.install("torch", version="2.7.1+cu128", requires=())
    assert workspace.json("--torch-version", "installed")["torch"] == ["2.7"]
    assert workspace.json("--torch-version", "2.9")["torch"] == ["2.9"]
    assert len(workspace.json()["torch"]) > 1


def test_the_cache_follows_what_is_installed(workspace, env, outside):
    assert ends(workspace.json()) == []
    env.install("zoo", ZOO)
    assert ends(workspace.json()) == ["zoo/__init__.py"]
    cold = workspace.json("--no-cache")
    assert workspace.json() == cold
    (env.site / "zoo/__init__.py").write_text(CLEAN)
    assert ends(workspace.json()) == []
    Venv(outside).install("zoo", ZOO)
    assert ends(workspace.json("--environment", outside)) == ["zoo/__init__.py"]
    env.uninstall("zoo")
    assert len(workspace.json()["unchecked"]) == 1


def test_workers_find_the_same(workspace, env):
    env.install("zoo", ZOO)
    for number in range(40):
        workspace.write(f"copy{number}.py", USER)
    alone, shared = (workspace.json("--no-cache", "--jobs", jobs) for jobs in (1, 2))
    assert (len(alone["findings"]), shared) == (41, alone)


def test_a_notebook_reads_it_too(workspace, env):
    env.install("zoo", ZOO)
    cells = [{"cell_type": "code", "source": text} for text in ("%%writefile a.py\nb = 1", USER)]
    workspace.write("study.ipynb", json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}))
    (finding,) = check("study.ipynb").findings
    assert (finding.cell, finding.line, finding.trace[-1].path) == (2, 4, "zoo/__init__.py")


def test_flake8_honours_the_setting(workspace, env):
    env.install("zoo", ZOO)
    (line,) = workspace.run("--select=DYN", "main.py", module="flake8").stdout.splitlines()
    assert line.startswith("main.py:4:1: DYN202")
    assert line.endswith(", at zoo/__init__.py:7")


def test_an_editor_sees_an_install_and_never_marks_an_installed_file(workspace, env):
    editing, main = Editing(), workspace.root / "main.py"

    def counts(*paths):
        editing.take({path: path.read_text() for path in paths})
        outcome = editing.check([workspace.root], lambda done, total: None)
        assert outcome.problems == []
        return [len(outcome.findings[path]) for path in paths]

    assert counts(main) == [0]
    env.install("zoo", ZOO)
    assert counts(main) == [1]
    assert counts(main, env.site / "zoo/__init__.py") == [1, 0]
    env.uninstall("zoo")
    assert counts(main) == [0]


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("absent", "which does not exist"),
        ("main.py", "which is not a Python interpreter"),
        (".", "did you mean `{root}/.venv`?"),
        (".venv/bin", "did you mean `{root}/.venv`?"),
        ("{site}", "did you mean `{root}/.venv`?"),
        ("plain", "belongs in `search-paths`"),
        ("bare", "is Python installed in it?"),
        ("", "must be a path, and is empty"),
    ],
)
def test_a_bad_path_is_a_usage_error(path, problem, workspace, env):
    workspace.write("plain/zoo.py", NET)
    workspace.write("bare/conda-meta/history", "")
    done = workspace.run("--environment", path.format(site=env.site))
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert problem.format(root=workspace.root) in done.stderr


@pytest.mark.parametrize("value", ["3", "['.venv']", '"a\\u0000b"'])
def test_a_bad_setting_is_a_usage_error(value, workspace):
    workspace.write("pyproject.toml", f"[tool.dynamolint]\nenvironment = {value}\n")
    with pytest.raises(dynamolint.UsageError, match="`environment`"):
        check()


def test_broken_records_cost_nothing_else(env):
    env.install("zoo", ZOO)
    for name in ("a.pth", "b.egg-link", "c.egg-info", "_finder.py"):
        (env.site / name).write_bytes(b"\xff\0 MAPPING = {\n")
    (env.site / "d.pth").write_text("import (\nimport _finder\nimport site; site.addsitedir('.')\n")
    (env.site / "e-1.dist-info").mkdir()
    (env.site / "f.pth").symlink_to("f.pth")
    assert causes(check()) == FOUND


def test_nothing_of_the_environment_is_run(workspace, env):
    mark = workspace.root / "ran"
    code = f"import os; os.mkdir({str(mark)!r})\n"
    hooks = dict.fromkeys(["a.pth", "sitecustomize.py", "_hook.py"], code)
    env.install("zoo", hooks | {"b.pth": "import _hook", "zoo/__init__.py": NET + code})
    env.install("torch", {"torch/__init__.py": code}, "2.13.0")
    python = env.prefix / "bin/python"
    python.unlink()
    python.write_text(f"#!{sys.executable}\n{code}")
    python.chmod(0o755)
    before = sorted(env.prefix.rglob("*"))
    report = workspace.json("--environment", python, "--torch-version", "installed")
    assert (ends(report), mark.exists()) == (["zoo/__init__.py"], False)
    assert sorted(env.prefix.rglob("*")) == before


@pytest.mark.parametrize("named", [".", "{site}", "{site}/zoo/own.py", "link.py", "linked"])
def test_no_fix_touches_an_installed_package(named, workspace, env):
    files = ZOO | {"zoo/own.py": PLAIN_FAULT}
    env.install("zoo", files)
    (workspace.root / "link.py").symlink_to(env.site / "zoo/own.py")
    (workspace.root / "linked").symlink_to(env.site / "zoo")
    own = workspace.write("own.py", PLAIN_FAULT)
    done = workspace.run("--fix", "--unsafe-fixes", "own.py", named.format(site=env.site))
    assert (done.returncode < 2, "item" in own.read_text()) == (True, False), done.stderr
    assert {name: (env.site / name).read_text() for name in files} == files
    assert (workspace.root / "main.py").read_text() == USER


@pytest.mark.parametrize("is_named", [True, False])
def test_a_package_outside_the_project_is_checked_on_request_but_not_fixed(
    is_named, workspace, outside
):
    env = Venv(outside)
    env.install("zoo", {"zoo/__init__.py": PLAIN_FAULT})
    flags = ["--environment", outside] * is_named
    (finding,) = workspace.json(*flags, "--fix", "--unsafe-fixes", env.site / "zoo")["findings"]
    assert (finding["fix"], (env.site / "zoo/__init__.py").read_text()) == (None, PLAIN_FAULT)


def test_no_fix_touches_an_editable_install(workspace, env, outside):
    (outside / "zoo.py").write_text(NET)
    env.install("zoo", {"zoo.pth": str(outside)})
    assert workspace.run("--fix", "--unsafe-fixes").returncode == 1
    assert (outside / "zoo.py").read_text() == NET
