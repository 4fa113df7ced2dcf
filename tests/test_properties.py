"""Seeded random programs, rewritings and inputs."""

import ast
import json
import random

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from test_spec import SECTIONS, lay_out

ATOMS = [
    *(
        "x",
        "y",
        "self",
        "net",
        "fast",
        "step",
        "Net",
        "torch",
        "np",
        "None",
        "0",
        "-1",
        "2.5",
        "'a'",
    ),
    *(
        "[]",
        "()",
        "{}",
        "x.shape",
        "torch.compile",
        "torch.vmap",
        "nn.Linear",
        "nn.Sequential",
        "print",
    ),
    *(
        "len",
        "range",
        "zip",
        "map",
        "sorted",
        "getattr",
        "setattr",
        "isinstance",
        "super",
        "dict",
        "max",
    ),
    *(
        "copy.deepcopy",
        "functools.partial",
        "torch.autograd.grad",
        "torch.no_grad",
        "int",
        "type",
        "any",
    ),
]
FORMS = [
    *(
        "{}({})",
        "{}({}, {})",
        "{}({}, {}, {})",
        "{}(*{}, **{})",
        "{}(key={})",
        "{}()",
        "{}[{}]",
        "{}[{}:{}]",
    ),
    *(
        "({} + {})",
        "({} * {})",
        "({} > {})",
        "({} in {})",
        "({} or {})",
        "(not {})",
        "(~{})",
        "({}, *{})",
    ),
    *("({} if {} else {})", "[{} for y in {} if {}]", "{{{}: {}}}", "(lambda y: {})", "(y := {})"),
    *(
        "({}).item()",
        "({}).append({})",
        "({}).forward",
        "({}).compile()",
        "({}).state_dict()",
        "({}).get({})",
    ),
    *(
        "({}).register_forward_hook({})",
        "({}).backward()",
        "({}).view({})",
        "({}).items()",
        "({}).pop()",
    ),
]
STATEMENTS = [
    *(
        "y = {}",
        "x, y = {}",
        "y += {}",
        "({}).value = {}",
        "({})[{}] = {}",
        "({})[{}] += {}",
        "{}",
        "return {}",
    ),
    *(
        "if {}: y = {}",
        "for y in {}: x = {}",
        "while {}: y = {}",
        "with {} as y: x = {}",
        "assert {}, {}",
    ),
]
PROGRAM = """\
import copy, functools, torch, numpy as np
from torch import nn
class Net(nn.Module):
    def forward(self, x):
{}
def step(x, y=None):
{}
def main(x):
    net = Net()
    fast = torch.compile(net)
    fast(x), torch.compile(step)(x)
{}
"""


def filled(form, choose, depth):
    def part():
        return (
            filled(choose(FORMS), choose, depth - 1)
            if depth and choose([0, 1, 1])
            else choose(ATOMS)
        )

    return form.format(*(part() for _ in range(form.replace("{{", "").count("{}"))))


@pytest.mark.parametrize("seed", range(3))
def test_generated_programs_never_crash_it(seed, workspace):
    choose = random.Random(seed).choice
    for number in range(60):
        bodies = (
            "\n".join(" " * indent + filled(choose(STATEMENTS), choose, 2) for _ in range(6))
            for indent in (8, 4, 4)
        )
        workspace.write(f"program{number}.py", PROGRAM.format(*bodies))
    report = dynamolint.check(scope="modules", torch_version="all", jobs=1)
    assert report.failures == ()
    assert len({finding.code for finding in report.findings}) > 5


@pytest.mark.parametrize("title", SECTIONS)
def test_formatting_comments_and_names_of_locals_change_no_finding(title, workspace):
    expected = lay_out(SECTIONS[title], workspace)
    # A parameter that a config file or `hparams` names is no local.
    is_named = any(word in str(SECTIONS[title]) for word in ("net:", "hparams.net"))
    renamed = ("x", "y") if is_named else ("x", "y", "net")
    for path in workspace.root.rglob("*.py"):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in renamed:
                node.id += "_renamed"
            elif isinstance(node, ast.arg) and node.arg in renamed:
                node.arg += "_renamed"
        path.write_text(ast.unparse(tree).replace("\n", "  # torch.compile(f), 'def' (\n\n"))
    found = [(finding.path, finding.rule) for finding in dynamolint.check().findings]
    assert sorted(found) == sorted((path, rule) for path, _, rule in expected)


SAMPLES = {
    "pyproject.toml": '[project]\ndependencies = ["torch>=2.4"]\n[tool.dynamolint]\nselect = ["DYN2"]\nper-file-ignores = {"a*" = ["DYN1"]}\n',
    "setup.cfg": "[dynamolint]\nbaseline = known\nentry-points = main.step fullgraph=false\nexclude = a/**\n",
    "requirements.txt": "-r other.txt\ntorch==2.7.1+cu126 ; python_version > '3'  # pin\n",
    "known": "# dynamolint baseline, format 1\nmain.py DYN202 0123456789abcdef\n",
    "a.ipynb": json.dumps(
        {
            "metadata": {"kernelspec": {}},
            "cells": [{"cell_type": "code", "source": ["%time x = 1"]}],
        }
    ),
    "b.py": "x = 1  # noqa: DYN101, E5  # dynamolint: ignore[tensor-condition, DYN3]\n",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_input_gives_a_report_or_a_clear_error(name, workspace):
    chance, outcomes = random.Random(name), set()
    workspace.write("main.py", PLAIN_FAULT)
    for other in ("setup.cfg", "known"):
        workspace.write(other, SAMPLES[other])
    for _ in range(80):
        data = bytearray(SAMPLES[name].encode())
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 5])] = chance.choice(
            [b"", b"\xff", b"\0", b"\n", b'"', b"[", b"1", b"*", b"!", b"\\"]
        )
        workspace.write(name, bytes(data))
        try:
            outcomes.add(dynamolint.check(jobs=1).failures)
        except dynamolint.UsageError:
            outcomes.add(())
    assert outcomes == {()}
