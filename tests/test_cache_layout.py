"""What a new, lost or renamed file makes the cache redo."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

import dynamolint
from dynamolint.engine.survey import Surveyor
from dynamolint.engine.walker import Walker
from dynamolint.project.project import load_projects

ITEM = "def helper(x):\n    return x.item()\n"
NONZERO = "def helper(x):\n    return x.nonzero()\n"
STEP = "import torch\nfrom {} import helper\n@torch.compile\ndef step(x):\n    return helper(x)\n"
NET = """\
import torch
from zoo import register
@register
class {}(torch.nn.Module):
    def forward(self, x):
        return x.{}()
"""
PROGRAM = {
    "first.py": STEP.format("ops"),
    "second.py": STEP.format("ops"),
    "ops.py": ITEM,
    "deep/job.py": STEP.format("kit.parts"),
    "starry.py": STEP.format("stars"),
    "starlit.py": STEP.format("stars"),
    "stars/__init__.py": "from .behind import *\n",
    "fast.py": "import torch\ndef fast(f):\n    return torch.compile(f, dynamic=True)\n",
    "zoo.py": "NETS = {}\ndef register(cls):\n    NETS[cls.__name__] = cls\n    return cls\n",
    "build.py": "import sys, torch, zoo\ntorch.compile(zoo.NETS[sys.argv[1]]())(torch.ones(1))\n",
    "plugins/__init__.py": "",
    "named.py": """\
import importlib, sys, torch
torch.compile(importlib.import_module(f"plugins.{sys.argv[1]}").helper)(torch.ones(1))
""",
    "debug.py": """\
import argparse, torch
parser = argparse.ArgumentParser()
parser.add_argument("--chatty", action="store_true")
args = parser.parse_args()
@torch.compile
def step(x):
    if args.chatty:
        print(x)
step(torch.ones(1))
""",
}
EVERY_IMPORT_OF_OPS = {"first", "second"}
ADDITIONS = {
    "unrelated.py": (ITEM, set()),
    "other/__init__.py": ("", set()),
    "other/ops.py": (NONZERO, set()),
    "results.json": ('{"loss": 1}', set()),
    "ops/__init__.py": (NONZERO, EVERY_IMPORT_OF_OPS),
    "src/ops.py": (NONZERO, EVERY_IMPORT_OF_OPS),
    "kit/parts.py": (ITEM, {"job"}),
    "deep/kit/parts.py": (NONZERO, {"job"}),
    "libs/kit/__init__.py": ("", {"job"}),
    "stars/behind.py": (ITEM, {"starry", "starlit"}),
    "plugins/one.py": (ITEM, {"named"}),
    "nets/small.py": (NET.format("Small", "item"), {"build"}),
    "caller.py": ("from fast import fast\nfast(lambda x: x.item())(1)\n", {"caller"}),
    "run.sh": ("python debug.py --chatty\n", {"debug"}),
}
"""Each file, with the files whose roots it makes the cache redo."""


@pytest.fixture
def walked(workspace, monkeypatch):
    """The program, checked once, and the files of the roots that are walked from then on."""
    for name, text in PROGRAM.items():
        workspace.write(name, text)
    stems, walk = set(), Walker.walk

    def counting(walker, root):
        stems.update([root.path.stem] if root.kind == "unit" else [])
        return walk(walker, root)

    monkeypatch.setattr(Walker, "walk", counting)
    results()
    stems.clear()
    return stems


def load(*, uses_cache):
    return load_projects(["."], {"jobs": 1, "scope": "compiled"}, uses_cache=uses_cache)[0]


def results(surveyor=None, *, uses_cache=True):
    project = load(uses_cache=uses_cache)
    survey = (surveyor or Surveyor(project)).survey(project)
    assert not survey.failures
    return [(root, replace(observed, inputs=None)) for root, observed in survey.walked]


def test_a_new_file_redoes_only_the_roots_that_could_use_it(walked, workspace):
    for name, (text, redone) in ADDITIONS.items():
        path = workspace.write(name, text)
        results()
        assert (name, walked) == (name, redone)
        path.unlink()
        results()
        walked.clear()


def test_a_renamed_file_redoes_its_own_roots_and_its_importers(walked, workspace):
    (workspace.root / "first.py").rename("third.py")
    results()
    assert walked == {"third"}
    assert b"first.py" not in (workspace.root / ".dynamolint_cache/results.msgpack").read_bytes()
    (workspace.root / "ops.py").rename("operations.py")
    results()
    assert walked == {"second", "third"}


@pytest.mark.parametrize("is_long_lived", [False, True])
def test_cached_and_fresh_runs_agree_as_files_come_and_go(is_long_lived, walked, workspace):
    files = {name: text for name, (text, _) in ADDITIONS.items()} | {
        "ops.py": ITEM,
        "__init__.py": "",
        "deep/__init__.py": "",
        "libs/kit/parts.py": ITEM,
        "libs/setup.cfg": "",
        "nets/large.py": NET.format("Large", "nonzero"),
        ".gitignore": "ops.py\nkit/\nnets/\n",
    }
    chance, seen = random.Random(is_long_lived), set()
    surveyor = Surveyor(load(uses_cache=False), is_long_lived=True) if is_long_lived else None
    for _ in range(12):
        for name in chance.sample(list(files), 2):
            path, other = workspace.root / name, workspace.root / chance.choice(list(files))
            if not path.exists():
                workspace.write(name, files[name])
            elif path.suffix == other.suffix == ".py" and other.parent.exists():
                path.replace(other)
            else:
                path.unlink()
        found = results(surveyor)
        assert found == results(uses_cache=False)
        seen.add(repr([observed.sightings for _, observed in found]))
    assert len(seen) > 5


def codes():
    return [finding.code for finding in dynamolint.check("app", jobs=1).findings]


def test_files_that_are_not_the_projects_own_count_too(workspace):
    workspace.write("app/setup.cfg", "")
    workspace.write("app/main.py", STEP.format("ops"))
    workspace.write("app/.gitignore", "ops.py\n")
    workspace.write("lib/ops.py", ITEM)
    assert codes() == []
    marker = workspace.write("lib/setup.cfg", "")
    assert codes() == ["DYN202"]
    marker.unlink()
    assert codes() == []
    workspace.write("app/ops.py", ITEM)
    ignored = dynamolint.check("app", jobs=1).findings
    workspace.write("app/.gitignore", "")
    assert [one.path for one in dynamolint.check("app", jobs=1).findings] == ["app/ops.py"]
    assert "app/ops.py" not in [one.path for one in ignored]


def test_an_extension_that_is_built_later_may_be_imported(workspace, env):
    attempt = "try:\n    import kernels\nexcept ImportError:\n    kernels = None\n"
    step = "@torch.compile\ndef step(x):\n    return x if kernels else x.item()\n"
    workspace.write("app/main.py", f"import torch\n{attempt}{step}")
    assert [one.certainty for one in dynamolint.check(jobs=1).findings] == ["certain"]
    workspace.write("app/kernels.so", "")
    assert [one.certainty for one in dynamolint.check(jobs=1).findings] == ["conditional"]


def test_a_walk_learns_which_files_there_are_only_by_recorded_questions():
    source = Path(dynamolint.__file__).parent
    parts = ("analysis/interpreter", "analysis/models", "analysis/roots", "analysis/domain", "api")
    unrecorded = re.compile(
        r"(?<!dynamolint\.)project\.(modules|files|data_files|siblings|nested)\b"
    )
    files = [path for part in parts for path in (source / part).rglob("*.py")]
    assert files
    assert [path.name for path in files if unrecorded.search(path.read_text("utf-8"))] == []
