"""The fix for a loop over the experts that got a token."""

import runpy

import pytest
import torch

import dynamolint
from dynamolint.frontends.cli import main

PROGRAM = """\
import torch

def route(x: torch.Tensor, chosen: torch.Tensor, weights: torch.Tensor):
    out, total = torch.zeros_like(x), 0
    mask = torch.nn.functional.one_hot(chosen, num_classes=4).permute(2, 1, 0)
    hit = torch.greater(mask.sum(dim=(-1, -2)), 0).nonzero()
    for expert in hit:
        expert = expert[0]
        if expert == 3:
            continue
        slot, rows = torch.where(mask[expert])
        y = x[rows] @ weights[expert]
        out.index_add_(0, rows, y)
    return out + total

compiled = torch.compile(route, backend="aot_eager")
"""
HIT, SCATTER = "torch.greater(mask.sum(dim=(-1, -2)), 0).nonzero()", "out.index_add_(0, rows, y)"


def has_fix(workspace, old, new):
    assert old in PROGRAM
    path = workspace.write("a.py", PROGRAM.replace(old, new))
    findings = dynamolint.check(path, torch_version="2.13").findings
    return next(one for one in findings if one.code == "DYN204").fix is not None


def test_one_graph_with_the_same_values_and_gradients(workspace):
    path = workspace.write("a.py", PROGRAM)
    original = runpy.run_path(str(path))["route"]
    assert main(["plan", "--apply", "--no-cache", "--torch-version", "2.13"]) == 0
    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=False):
        fixed = runpy.run_path(str(path))["route"]
        assert torch._dynamo.config.capture_dynamic_output_shape_ops
        compiled = torch.compile(fixed, backend="aot_eager", fullgraph=True)
        for chosen in ([[0], [0], [0]], [[2], [3], [0]], [[3], [3], [3]]):
            given = torch.randn(3, 2, requires_grad=True), torch.randn(4, 2, 2, requires_grad=True)
            results = [f(given[0], torch.tensor(chosen), given[1]) for f in (original, compiled)]
            torch.testing.assert_close(*results)
            if results[0].requires_grad:
                torch.testing.assert_close(*(torch.autograd.grad(y.sum(), given) for y in results))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (HIT, "torch.nonzero(mask.sum((1, 2)) > 0)"),
        (HIT, "mask.any(dim=(1, 2)).nonzero()"),
        (SCATTER, "out[rows] += y"),
        (SCATTER, "out = out.index_add(0, rows, y)"),
    ],
)
def test_other_spellings(workspace, old, new):
    assert has_fix(workspace, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (HIT, "(mask.sum((1, 2)) > 1).nonzero()"),
        (HIT, "(mask.sum((0, 1)) > 0).nonzero()"),
        (HIT, "(mask.sum((1, 2)) == 0).nonzero()"),
        (SCATTER, "total += 1"),
        (SCATTER, "out[expert] = y.sum(0)"),
        (SCATTER, "out = out + y.sum(0)"),
        (SCATTER, "out.index_add_(0, rows, y / y.max())"),
        (SCATTER, "print(expert)"),
        (SCATTER, f"rows = chosen[0]; {SCATTER}"),
        ("weights[expert]", "weights[expert.long()]"),
        ("mask[expert]", "mask[0]"),
        ("            continue", "            break"),
        ("        expert = expert[0]\n", ""),
        ("out + total", "out + y"),
        ("out + total", "out + len(hit)"),
    ],
)
def test_no_fix_where_an_idle_round_would_show(workspace, old, new):
    assert not has_fix(workspace, old, new)
