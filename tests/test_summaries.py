"""Replaying a call changes nothing that is reported, and neither does the order of calls."""

import random
import re
import shutil
from pathlib import Path

import pytest

import dynamolint
from dynamolint.analysis import interpreter, policy
from dynamolint.analysis.domain.summaries import Summary
from dynamolint.engine import cache
from dynamolint.engine.catalog import RULES_FOLDER, all_rules
from test_spec import SECTIONS, lay_out

PARTS = """\
import torch
from torch import nn
LOUD = False
class Options:
    def __init__(self, on): self.on, self.log, self.table = on, [], {"on": on}
def shout(x, on):
    if on:
        print(x)
    return x
def by_object(x, options): return shout(x, options.on)
def by_table(x, options):
    if options.table["on"]:
        x.item()
    return x
def by_global(x, options):
    if LOUD:
        x.tolist()
    return x
def by_closure(x, options):
    on = options.on
    return (lambda y: y.nonzero() if on else y)(x)
def by_list(x, options):
    for entry in fresh(options):
        if entry:
            pass
    return x
def switching(x, options):
    options.on = not options.on
    return x
def logging(x, options):
    options.log.append(x)
    return x
def filling(x, options):
    fresh(options).append(x)
    return x
def fresh(options): return [options.on]
def set_loud(on):
    global LOUD
    LOUD = on
def set_table(options, on): options.table["on"] = on
class Block(nn.Module):
    def __init__(self, step, options):
        super().__init__()
        self.step, self.options = step, options
    def forward(self, x): return self.step(x, self.options)
"""
STEPS = "by_object by_table by_global by_closure by_list switching logging filling"


def program(chance):
    """Return a script that calls a few helpers often, while it changes what they depend on."""

    def some(*choices):
        return chance.choice(choices).format(
            on=chance.choice(["True", "False"]),
            o=chance.choice("abc"),
            step=chance.choice(STEPS.split()),
            m=chance.choice("mn"),
        )

    lines = [f"{name} = Options({chance.random() < 0.2})" for name in "abc"]
    for name in "mn":
        blocks = ", ".join(some("Block({step}, {o})") for _ in range(3))
        lines.append(f"{name} = nn.Sequential({blocks})")
    lines.append("def run(x, unsure):")
    for _ in range(4):
        call = some("x = {m}(x)", "x = {step}(x, {o})", "x = {step}(x, Options({on}))")
        lines.append(some("    ", "    if unsure: ", "    for _ in range(9): ") + call)
    lines.append("fast = torch.compile(run)")
    for _ in range(6):
        changes = ("{o}.on = {on}", "set_table({o}, {on})", "set_loud({on})", "{m}(torch.ones(1))")
        hook = "{m}[0].register_forward_hook(lambda *given: {o}.log.append(1))"
        lines.append(some(*changes, hook, *["fast(torch.ones(1), input())"] * 3))
    return PARTS + "\n".join(lines) + "\n"


@pytest.fixture
def compare(monkeypatch):
    """Return a function that checks the workspace with and without reuse, and counts replays."""
    replays, replay = [], Summary.replay
    monkeypatch.setattr(Summary, "replay", lambda *given: replays.append(1) or replay(*given))

    def check(**options):
        shutil.rmtree(cache.FOLDER, ignore_errors=True)
        report = dynamolint.check(jobs=1, **options)
        assert report.failures == ()
        return report

    def compared(**options):
        replays.clear()
        with monkeypatch.context() as patched:
            # Without reuse, these limits would be reached sooner.
            for limit in ("EAGER_STATEMENTS", "EAGER_WALKS", "TRACED_WALKS"):
                patched.setattr(policy, limit, 10**6)
            reusing, count = check(**options), len(replays)
            patched.setattr(policy, "SUMMARIES_KEPT", 0)
            assert check(**options) == reusing
        assert len(replays) == count
        return reusing, count

    return compared


def test_reuse_changes_nothing_in_programs_that_change_their_state(compare, workspace):
    chance = random.Random(0)
    for number in range(60):
        workspace.write(f"program{number}.py", program(chance))
    report, replays = compare(torch_version="2.13")
    assert len(report.findings) > 60
    assert replays > 600


@pytest.mark.parametrize("scope", ["compiled", "modules"])
def test_reuse_changes_nothing_in_the_witnesses(scope, compare, workspace):
    witnesses = (path for rule in all_rules().values() for path in rule.witnesses)
    for number, path in enumerate(witnesses):
        workspace.write(f"program{number}.py", path.read_text())
    report, replays = compare(torch_version="all", scope=scope)
    assert report.findings
    assert replays


def test_reuse_changes_nothing_in_the_specification(compare, workspace, tmp_path, monkeypatch):
    replays = 0
    for number, title in enumerate(random.Random(0).sample(sorted(SECTIONS), 60)):
        (tmp_path / f"section{number}").mkdir()
        monkeypatch.chdir(tmp_path / f"section{number}")
        lay_out(SECTIONS[title], type(workspace)(Path.cwd()))
        replays += compare()[1]
    assert replays


def test_the_order_of_calls_changes_no_note(workspace):
    calls = ["if a: report(x)", "if b: report(x)", "if a:\n        if b: report(x)"]

    def notes(*lines):
        body = "".join(f"    {line}\n" for line in lines)
        head = (
            "import torch\ndef report(x): print(x)\n@torch.compile\ndef run(x, a: bool, b: bool):\n"
        )
        workspace.write("main.py", head + body)
        (finding,) = dynamolint.check(torch_version="2.13").findings
        return finding.notes

    assert notes(*calls) == notes(*reversed(calls)) == ("only if `a`",)
    assert notes(*calls, "report(x)") == notes("report(x)", *calls) == ()


@pytest.mark.parametrize("other", ["a.py", "z.py"])
def test_another_model_hides_no_fault_in_a_shared_helper(other, workspace):
    model = (
        "from torch import nn\nfrom shared import *\nclass Net(nn.Module):\n"
        "    def forward(self, x):\n        return pool(x, Settings({}))\n"
    )
    helper = (
        "class Settings:\n    def __init__(self, size): self.size = size\n"
        "def pool(x, settings):\n    return x.item() if settings.size > 2 else x\n"
    )
    workspace.write("shared.py", helper)
    workspace.write("model.py", model.format(3))
    workspace.write(other, model.format(1))
    (finding,) = dynamolint.check(torch_version="2.13", scope="modules").findings
    assert (finding.path, finding.line) == ("shared.py", 4)


def test_the_interpreter_names_nothing_of_torch():
    for path in Path(interpreter.__file__).parent.glob("*.py"):
        assert not re.findall(r"(?i)torch|tensor|numpy|\bnn\b", path.read_text()), path


def test_rules_use_neither_the_clock_nor_frames():
    for path in RULES_FOLDER.glob("*/*.py"):
        assert not re.findall(r"\.(?:born|began|made_in|_?frame)\b", path.read_text()), path
