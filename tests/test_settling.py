"""A long call is not walked again once it has settled, and what may change it is still followed."""

import random
import shutil

import pytest

import dynamolint
from dynamolint.analysis import policy
from dynamolint.analysis.interpreter import invocation
from dynamolint.engine import cache
from test_summaries import program

FILLER = "".join(f"        x = x + {number}\n" for number in range(policy.SETTLING_STATEMENTS))
NET = f"""
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mode = "plain"
        self.after = torch.nn.Identity()

    def forward(self, x, top=1):
        self.seen = [self.after(x)]
{FILLER}
        if self.mode == "loud":
            print(x)
        return x.item() if top > 1 else x

class Reader(torch.nn.Module):
    def forward(self, x):
        return x.item()

net = Net()
fast = torch.compile(net)

def step(top=1):
    return fast(torch.ones(1), top)

def epoch(top=1):
    for _ in range(9):
        step(top)
"""


@pytest.fixture
def check(workspace, monkeypatch):
    """Return a function that gives the findings with and without settling, and counts the walks."""
    walks, walk = [], invocation._walk_body
    monkeypatch.setattr(invocation, "_walk_body", lambda *given: walks.append(1) or walk(*given))

    def under(statements, **options):
        monkeypatch.setattr(policy, "SETTLING_STATEMENTS", statements)
        monkeypatch.setattr(policy, "SHARED_STATEMENTS", statements)
        shutil.rmtree(cache.FOLDER, ignore_errors=True)
        walks.clear()
        report = dynamolint.check(jobs=1, torch_version="2.13", **options)
        assert report.failures == ()
        return {(f.path, f.line, f.code, f.certainty) for f in report.findings}, len(walks)

    def compared(statements=policy.SETTLING_STATEMENTS, **options):
        (found, few), (expected, many) = under(statements, **options), under(10**9, **options)
        assert found == expected
        return {code for _, _, code, _ in found}, few / many

    return compared


def test_repeats_that_show_nothing_new_are_not_walked(check, workspace):
    workspace.write("train.py", NET + "epoch()\n" * 12)
    _, share = check()
    assert share < 0.6


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("epoch(2)", "DYN202"),
        ("net.mode = 'loud'\nepoch()", "DYN301"),
        ("net.register_forward_pre_hook(lambda *given: given[1][0].item())\nepoch()", "DYN202"),
        ("net.forward = lambda x, top: x.item()\nepoch()", "DYN202"),
        ("Net.forward = lambda self, x, top: x.item()\nepoch()", "DYN202"),
        ("net.after = Reader()\nepoch()", "DYN202"),
    ],
)
def test_a_later_change_is_followed(change, code, check, workspace):
    workspace.write("train.py", NET + "epoch()\n" * 6 + change)
    codes, _ = check()
    assert code in codes


def test_a_surer_route_is_followed(check, workspace):
    workspace.write("train.py", NET + "if input(): epoch(2)\n" * 6 + "epoch(2)")
    assert "DYN202" in check()[0]


def test_models_that_share_a_decorator_and_a_base_are_each_followed(check, workspace):
    shared = f"""
import torch

def checked(forward):
    def wrapper(self, x):
{FILLER}
        return forward(self, x)
    return wrapper

class Base(torch.nn.Module):
    def forward(self, x):
{FILLER}
        return self.refine(x)
"""
    workspace.write("shared.py", shared)
    models = "".join(
        f"class A{n}(Base):\n    def refine(self, x):\n        return x{'.item()' * (n == 5)}\n"
        f"class B{n}(torch.nn.Module):\n    @checked\n    @checked\n    def forward(self, x):\n"
        f"        return {'print(x)' if n == 5 else 'x'}\n"
        for n in range(6)
    )
    workspace.write("models.py", f"import torch\nfrom shared import Base, checked\n{models}")
    assert check(scope="modules")[0] == {"DYN202", "DYN301"}


def test_programs_that_change_their_state_keep_their_findings(check, workspace):
    chance = random.Random(1)
    for number in range(40):
        workspace.write(f"program{number}.py", program(chance))
    codes, share = check(statements=0)
    assert codes
    assert share < 1
