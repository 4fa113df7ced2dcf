"""Each fix is proven on real torch: the same values and gradients, and the fault is gone."""

import json
import runpy
import sys

import pytest
import torch

import dynamolint
from dynamolint.confirm.witness_runner import open_bench, run_witnesses
from dynamolint.engine.catalog import RULES_FOLDER
from dynamolint.engine.checking import check_projects
from dynamolint.engine.fixing import plan_fixes
from dynamolint.frontends.cli import main
from dynamolint.project.project import load_projects

STEP = "import torch\n\n\n@torch.compile\ndef step(x):\n    {}\n"
CALLER = "\n\ndef main(device):\n    return step(torch.arange(6.0).reshape(2, 3))\n"
WITNESSES = [
    *("print_or_log/print", "print_or_log/logger", "print_or_log/warning"),
    *("tensor_condition/branch", "tensor_condition/raise_guard", "tensor_condition/numpy_value"),
    *("tensor_condition/formatted_assert", "tensor_condition/negated_assert"),
    *("tensor_to_number/item", "tensor_to_number/truth_value", "tensor_to_number/math_function"),
    *("tensor_to_number/numpy_number", "tensor_as_size/numpy_slice_bound"),
    *("boolean_mask_index/read", "boolean_mask_index/update", "transform_around_compiled/around"),
    *("unused_compile/discarded", "unused_compile/bypassed", "wrapper_type_test/isinstance"),
    *("wrapper_key_prefix/load_into_wrapper", "wrapper_key_prefix/load_from_wrapper"),
]
BODIES = [
    "return(x * 2)if x.any()else(x * 3)",
    "return x * 2 if not x.any() else x - 1",
    "if x.sum() > 100:\n        x = x / 2\n    return x * x",
    "if x[0, 0]:\n        y = -x\n    else:\n        y = 3 * x + x\n    return y + 1",
    "if torch.isnan(x).any():\n        raise ValueError(f'bad {x.shape}')\n    return x + 1",
    "rows = x.size(0)\n    assert x.min().item() < rows\n    assert 1 < x.max().item()\n    return x + 1",
    "assert x.any().item(), 'empty'\n    return x + 1",
    "return x / float(x[1, 1]) + x * int(x.max())",
]
UNFIXABLE = [
    "return x.sum() if x.any() else x",
    "return (x + 1  # a comment would be lost\n        if x.any() else x)",
    "return [x.max().item()]",
    "assert x.max().item() in (5, 6)",
    "return x.max().item() < 9",
    "return x[x[0] > 0].sum(0)",
    "y = x; print(y)",
    "torch = None\n    print(x)",
    "print(x)\n    import torch",
]


def fix(*flags):
    return main(["--fix", "--torch-version", "2.13", "--format", "concise", *flags])


def eager_behaviour(path):
    """Return what `main` gives without compiling, and the gradient of `step` if there is one."""
    torch.manual_seed(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "compile", lambda function, **options: function)
        program = runpy.run_path(str(path))
        x = torch.arange(6.0).reshape(2, 3).requires_grad_()
        gradient = torch.autograd.grad(program["step"](x).sum(), x) if "step" in program else ()
        return program["main"]("cpu"), gradient


@pytest.mark.filterwarnings("ignore")
def test_fixes_remove_the_fault_and_keep_values_and_gradients(workspace):
    texts = [
        (RULES_FOLDER / f"{name.replace('/', '/witnesses/')}.py").read_text() for name in WITNESSES
    ]
    texts += [STEP.format(body) + CALLER for body in BODIES]
    paths = [workspace.write(f"program{number}.py", text) for number, text in enumerate(texts)]
    before = list(map(eager_behaviour, paths))
    assert fix("--unsafe-fixes") == 0
    fixed = [path.read_text() for path in paths]
    assert all(new != old for new, old in zip(fixed, texts, strict=True))
    for path, behaviour in zip(paths, before, strict=True):
        torch.testing.assert_close(eager_behaviour(path), behaviour)
    results = run_witnesses(open_bench(sys.executable, "cpu"), paths)
    assert [result for result in results if result.outcome.default != "clean"] == []
    fix("--unsafe-fixes")
    assert [path.read_text() for path in paths] == fixed


@pytest.mark.parametrize("body", UNFIXABLE)
def test_no_fix_without_its_preconditions(body, workspace):
    workspace.write("main.py", STEP.format(body))
    (finding,) = dynamolint.check(torch_version="2.13").findings
    assert finding.fix is None


def test_no_fix_relies_on_an_import_that_may_not_run(workspace):
    guarded = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import torch\n"
    workspace.write("helper.py", guarded + "def show(x):\n    print(x)\n")
    workspace.write("main.py", STEP.format("helper.show(x)") + "import helper\n")
    (finding,) = dynamolint.check().findings
    assert (finding.path, finding.fix) == ("helper.py", None)


def test_unsafe_fixes_need_their_flag_and_a_release_that_has_their_api(workspace):
    text = STEP.format("print(x)\n    return x + 1 if x.any() else x - 1") + CALLER
    path = workspace.write("main.py", text)
    assert fix() == 1
    assert path.read_text() == text.replace(
        "x + 1 if x.any() else x - 1", "torch.where(x.any(), x + 1, x - 1)"
    )
    assert dynamolint.check(torch_version=">=2.2,<3").findings[0].fix is None


def test_the_rest_of_the_file_is_kept_byte_for_byte(workspace):
    head = '# coding: latin-1\r\n"""Café."""\r\nfrom __future__ import annotations\r\n'
    body = "from torch import compile\r\n@compile\r\ndef step(x):\r\n\t{}  # é\r\n\treturn  x"
    real = workspace.write(
        ".store/real.py", (head + body.format("print('é',\r\n\t      x)")).encode("latin-1")
    )
    real.chmod(0o750)
    (workspace.root / "main.py").symlink_to(real)
    assert fix("--unsafe-fixes") == 0
    guarded = "if not torch.compiler.is_compiling():\r\n\t\tprint('é',\r\n\t\t      x)"
    assert real.read_bytes() == (head + "import torch\r\n" + body.format(guarded)).encode("latin-1")
    assert (real.stat().st_mode & 0o777, (workspace.root / "main.py").is_symlink()) == (0o750, True)


def test_a_file_that_changed_meanwhile_is_not_overwritten(workspace):
    path = workspace.write("main.py", STEP.format("print(x)"))
    projects = load_projects(["."], {})
    fixing = plan_fixes(projects, lambda: check_projects(projects), with_unsafe=True)
    path.write_text("mine = 1\n")
    assert (fixing.write(), path.read_text()) == (
        ["main.py changed while it was checked"],
        "mine = 1\n",
    )


def test_diff_json_and_sarif_show_the_same_edit(workspace):
    text = STEP.format("return x * x.max().item()")
    path = workspace.write("main.py", text)
    done = workspace.run("--diff", "--unsafe-fixes")
    assert (done.returncode, path.read_text()) == (1, text)
    assert done.stdout.splitlines()[-1] == "+    return x * x.max().detach()"
    (edit,) = workspace.json()["findings"][0]["fix"]["edits"]
    assert edit == {
        "line": 6,
        "column": 16,
        "end_line": 6,
        "end_column": 30,
        "text": "x.max().detach()",
    }
    result = json.loads(workspace.run("--format", "sarif").stdout)["runs"][0]["results"][0]
    (replacement,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert (replacement["insertedContent"]["text"], replacement["deletedRegion"]["endColumn"]) == (
        edit["text"],
        30,
    )
