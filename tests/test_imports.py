"""Imports that depend on more than one project, or on what was checked before."""

import dynamolint

FAULT = "def act(x):\n    return x * x.max().item()\n"
CLEAN = "def act(x):\n    return x + 1\n"
USE = "import torch\nfrom ops import act\ntorch.compile(lambda x: act(x))(torch.ones(2))\n"


def places(*paths):
    return [(finding.path, finding.line) for finding in dynamolint.check(*paths).findings]


def lay_out_siblings(workspace):
    for folder in (".", "app", "core"):
        workspace.write(f"{folder}/pyproject.toml", "")
    workspace.write("app/train.py", USE)
    workspace.write("core/ops.py", FAULT)


def test_a_fault_in_a_sibling_is_reported_in_what_is_checked(workspace):
    lay_out_siblings(workspace)
    assert places("app") == [("app/train.py", 3)]
    assert places(".") == [("core/ops.py", 2)]
    workspace.write("core/ops.py", CLEAN)
    assert places("app") == []


def test_a_module_that_two_siblings_claim_is_not_guessed(workspace):
    lay_out_siblings(workspace)
    assert places("app") == [("app/train.py", 3)]
    workspace.write("other/pyproject.toml", "")
    workspace.write("other/ops.py", FAULT)
    assert places("app") == []


def test_the_cache_sees_an_edit_to_the_path_in_another_file(workspace):
    workspace.write("pyproject.toml", "")
    workspace.write("vendor/ops.py", FAULT)
    workspace.write("main.py", "import paths\n" + USE)
    workspace.write("paths.py", "import sys\n")
    assert places(".") == []
    workspace.write("paths.py", "import sys\nsys.path.append('vendor')\n")
    assert places(".") == [("vendor/ops.py", 2)]
