"""docs/writing-a-rule.md shows code that works, and names all that a rule may use."""

import re
from pathlib import Path

import pytest
from dynamolint.rules.boolean_mask_index import check

import dynamolint
from dynamolint import api

PAGE = (Path(__file__).parents[1] / "docs/writing-a-rule.md").read_text("utf-8")
PROGRAM = """\
import torch

@torch.compile
def step(x):
    sign = (1, -1)[x.ndim > 2]
    return x[0] + sign * x[x > 0].sum()

def eager(x: torch.Tensor):
    return x[x > 0]
"""


def public(kind):
    return {name for name in vars(kind) if not name.startswith("_")}


NAMES = {
    "events.": {event.__name__ for event in api.events.Event.__subclasses__()},
    "dynamolint.api.": set(api.__all__),
    "context.": public(api.Context),
    "editor.": public(api.Editor),
}


@pytest.mark.parametrize("owner", NAMES)
def test_the_table_lists_exactly_what_there_is(owner):
    table = PAGE.partition(f"\n| `{owner}` |")[2].partition("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines()[1:])
    assert set(re.findall(r"`(\w+)`", first_cells)) == NAMES[owner]


def test_the_rule_with_a_matcher_works(workspace, monkeypatch):
    shown = {}
    exec(PAGE.partition("## Matchers")[2].split("```")[1].removeprefix("python"), shown)
    monkeypatch.setattr(check, "rule", shown["rule"])  # for its page and its measurements
    workspace.write("main.py", PROGRAM)
    workspace.write("pyproject.toml", '[tool.dynamolint]\ntorch-version = "2.7"')
    report = dynamolint.check()
    assert report.failures == ()
    assert [(finding.line, finding.message) for finding in report.findings] == [
        (6, "the size of `x[x > 0]` depends on the data")
    ]
