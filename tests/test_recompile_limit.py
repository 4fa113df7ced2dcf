"""A recompilation is an error only where `fullgraph=True` is sure to meet the limit."""

import pytest

import dynamolint

PROGRAM = """\
import torch
{setup}

def main(stop):
    fast = torch.compile(lambda x: x + 1, dynamic=False, fullgraph={fullgraph})
    for length in {lengths}:
        {call}
"""
USUAL = {
    "setup": "",
    "fullgraph": True,
    "lengths": "range(2, 11)",
    "call": "fast(torch.ones(2 * length + 1))",
}


@pytest.mark.parametrize(
    ("change", "severity"),
    [
        ({}, "error"),
        ({"lengths": "[2, 3, 4, 5, 6, 7, 8, 9, 10]"}, "error"),
        ({"lengths": "range(2, 8)", "setup": "torch._dynamo.config.recompile_limit = 4"}, "error"),
        ({"fullgraph": False}, "warning"),
        ({"lengths": "range(2, 10)"}, "warning"),
        ({"lengths": "[2, 3, 4, 5, 6, 2, 3, 4, 5, 6]"}, "warning"),
        ({"lengths": "range(stop)"}, "warning"),
        ({"setup": "torch._dynamo.config.cache_size_limit = 64"}, "warning"),
        ({"call": "fast(torch.ones(min(length, 7)))"}, "warning"),
        ({"call": "if length % 2: fast(torch.ones(length))"}, "warning"),
        ({"call": "fast(torch.ones(length))\n        if length > 7: break"}, "warning"),
    ],
)
def test_severity(change, severity, workspace):
    workspace.write("main.py", PROGRAM.format(**USUAL | change))
    (finding,) = dynamolint.check(torch_version="2.13").findings
    assert (finding.code, finding.effect, finding.severity) == ("DYN403", "recompile", severity)
