"""The switches that change how grave a finding is. spec/switches.md has the others."""

import pytest

import dynamolint

BREAK = "@torch.compile\ndef step(x):\n    print(x)\n"
CRASH = """
@torch._dynamo.forbid_in_graph
def prepare(x):
    return x

@torch.compile({})
def step(x):
    return prepare(x)
"""
COUNTER = """
calls = 0

@torch.compile
def step(x):
    global calls
    calls += 1
    return x * calls
"""
SHARDING = """
from torch.distributed.fsdp import fully_shard

def main(args):
    model = torch.nn.Sequential(torch.nn.Linear(3, 3))
    if {}:
        fully_shard(model[0])
    return torch.compile(model, fullgraph=True)(torch.ones(3))
"""
UNDER = "def main(args):\n    with torch._dynamo.error_on_graph_break({}):\n        step(1)\n"
SUPPRESS = "torch._dynamo.config.suppress_errors = True\n"
STRICT = "torch._dynamo.config.fail_on_cache_limit_hit = True\n"


@pytest.mark.parametrize(
    ("code", "severity", "effect"),
    [
        (BREAK + UNDER.format(True), "error", "crash"),
        (BREAK + UNDER.format(False), "warning", "graph-break"),
        (BREAK + UNDER.format("args.strict"), "warning", "graph-break"),
        (SUPPRESS + BREAK + UNDER.format(True), "error", "crash"),
        (CRASH.format(""), "error", "crash"),
        (SUPPRESS + CRASH.format(""), "warning", "crash"),
        (SUPPRESS + CRASH.format("fullgraph=True"), "error", "crash"),
        (STRICT + COUNTER, "error", "crash"),
        (f"import sys\nif sys.argv[1:]:\n    {STRICT}{COUNTER}", "warning", "recompile"),
        (SHARDING.format(True), "error", "crash"),
        (SHARDING.format("args.shard"), "warning", "crash"),
    ],
)
def test_severity(code, severity, effect, workspace):
    workspace.write("main.py", f"import torch\n{code}")
    findings = dynamolint.check(torch_version="2.13", jobs=1).findings
    assert [(one.severity, one.effect) for one in findings] == [(severity, effect)]
