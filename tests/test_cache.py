import random
import subprocess
import sys

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from dynamolint.engine.checking import check_projects
from dynamolint.project.project import load_projects

NET = "import torch\nfrom ops import *\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        {}\n"
VERSIONS = {
    "train.py": [
        None,
        "import torch, net\ntorch.compile(net.Net())(torch.ones(1))\n",
        "import torch, net\nm = torch.compile(net.Net())\nm(1)\ntorch.save(m.state_dict(), 'a')\n",
        "import torch, hub\ntorch.compile(hub.load())\n",
    ],
    "net.py": [
        NET.format("return helper(x)"),
        NET.format("print(x)"),
        "\n" + NET.format("return helper(x)"),
        "def (",
    ],
    "ops.py": [
        None,
        "def helper(x):\n    return x.item()\n",
        "from more import helper\n",
        "x = 1  # noqa: DYN101\n",
    ],
    "more/__init__.py": [
        None,
        "def helper(x):\n    return x.nonzero()\n",
        "prefix = '_orig_mod'\n",
    ],
}


def fresh(**overrides):
    return check_projects(load_projects(["."], overrides, uses_cache=False))


@pytest.mark.parametrize("seed", range(4))
def test_cached_and_fresh_runs_agree_after_random_edits(seed, workspace):
    choose, seen = random.Random(seed).choice, set()
    for _ in range(40):
        name = choose(list(VERSIONS))
        text = choose(VERSIONS[name])
        path = workspace.write(name, text or "")
        if text is None:
            path.unlink()
        report = dynamolint.check()
        assert report == fresh()
        seen.update(finding.code for finding in report.findings)
    assert len(seen) > 2


def test_an_unchanged_project_is_not_parsed_again(workspace):
    workspace.write("main.py", PLAIN_FAULT)
    script = (
        "import sys, dynamolint; print(len(dynamolint.check().findings), 'libcst' in sys.modules)"
    )
    printed = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert printed == ["1 True\n", "1 False\n"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-40],
        lambda data: b"\xff" * 9,
        lambda data: data.replace(b"item", b"itam"),
    ],
)
def test_a_damaged_cache_is_ignored(damage, workspace):
    workspace.write("main.py", PLAIN_FAULT)
    report = dynamolint.check()
    stored = workspace.root / ".dynamolint_cache/results.msgpack"
    stored.write_bytes(damage(stored.read_bytes()))
    assert dynamolint.check() == report


def test_a_cache_that_cannot_be_written_or_leads_elsewhere_does_no_harm(workspace):
    workspace.write("main.py", PLAIN_FAULT)
    blocker = workspace.write(".dynamolint_cache", "")
    assert len(dynamolint.check().findings) == 1
    blocker.unlink()
    blocker.mkdir()
    precious = workspace.write("precious.txt", "keep")
    (blocker / "results.msgpack").symlink_to(precious)
    assert len(dynamolint.check().findings) == 1
    assert precious.read_text() == "keep"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode_only_costs_the_cache(workspace):
    workspace.write("caf\udce9.py", PLAIN_FAULT)
    assert len(dynamolint.check().findings) == len(dynamolint.check().findings) == 1


def test_concurrent_runs_and_any_number_of_jobs_agree(workspace):
    for number in range(30):
        workspace.write(f"part{number}.py", PLAIN_FAULT)
    command = [sys.executable, "-m", "dynamolint", "--format", "json", "--jobs"]
    runs = [subprocess.Popen([*command, jobs], stdout=subprocess.PIPE) for jobs in "123"]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert dynamolint.check() == fresh(jobs=2)
    assert len(fresh().findings) == 30


def test_an_edit_behind_a_star_import_redoes_only_the_roots_that_use_the_file(workspace):
    workspace.write("lib/__init__.py", "from .used import *\nfrom .other import *\n")
    workspace.write("lib/used.py", "def helper(x):\n    return x.item()\n")
    workspace.write("lib/other.py", "__all__ = ['spare']\nspare = 1\n")
    workspace.write("main.py", "import torch\nfrom lib import helper\nf = torch.compile(helper)\n")
    assert len(dynamolint.check().findings) == 1

    def roots_walked():
        walked = []
        report = check_projects(load_projects(["."], {}), lambda done, known: walked.append(done))
        return len(walked), len(report.findings)

    workspace.write("lib/other.py", "__all__ = ['spare']\nspare = 2\n")
    assert roots_walked() == (1, 1)
    workspace.write("lib/other.py", "__all__ = ['helper']\nhelper = abs\n")
    assert roots_walked() == (2, 0)


def test_a_new_caller_is_planned_for_though_the_imports_stay(workspace):
    workspace.write("lib.py", "import torch\ndef fast(f):\n    return torch.compile(f)\n")
    user = "import lib\ndef step(x):\n    return x.item()\n"
    workspace.write("user.py", user)
    assert dynamolint.check(scope="compiled").findings == ()
    workspace.write("user.py", user + "step = lib.fast(step)\n")
    assert [finding.code for finding in dynamolint.check(scope="compiled").findings] == ["DYN202"]
