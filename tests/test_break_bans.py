"""A graph break is a crash in code that an operator must trace whole."""

import pytest

import dynamolint

PROGRAM = """
import torch

def loud(x):
    print(x)
    return x + 1

region = torch.compiler.nested_compile_region(loud)

def step(x):
    return {call}

{start}(torch.ones(3))
"""
COND = "torch.cond(x.sum() > 0, loud, torch.sin, (x,))"


@pytest.mark.parametrize(
    ("call", "start", "expected"),
    [
        ("loud(x)", "torch.compile(step)", [("warning", "graph-break")]),
        (COND, "torch.compile(step)", [("error", "crash")]),
        (COND, "step", [("error", "crash")]),
        ("region(x)", "torch.compile(step)", [("error", "crash")]),
        ("region(x)", "step", []),
    ],
)
def test_effect_of_a_break(call, start, expected, workspace):
    workspace.write("main.py", PROGRAM.format(call=call, start=start))
    for _ in ("walked", "cached"):
        report = dynamolint.check(torch_version="2.13")
        assert [(found.severity, found.effect) for found in report.findings] == expected


def test_an_eager_operator_is_no_compile_site(workspace):
    workspace.write("main.py", PROGRAM.format(call=COND, start="step"))
    report = dynamolint.check(torch_version="2.13")
    assert (report.entries, report.scope) == ((), "modules")
