"""The fixes for objects and untraceable calls keep what a program does, and give one graph."""

import importlib
import sys
import textwrap
from functools import partial

import pytest
import torch

import dynamolint
from dynamolint.frontends.cli import main

HEAD = """\
import copy
import time
from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import nn

SCALE = 3
"""
STEP = """{top}

def step(x):
{body}

def main():
    return {use}
"""
NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.seen = nn.Buffer(torch.ones(3))
        self.cell = nn.GRUCell(3, 3)
        self.line = nn.Linear(3, 3)

    def forward(self, x):
{body}
{more}
def main():
    net = Net()
    fast = torch.compile(net)
    first, second = fast(torch.ones(2, 3)), fast(torch.ones(2, 3))
    second.sum().backward()
    return first, second, [p.grad for p in net.parameters() if p.grad is not None], net.state_dict()
"""
ALIASED = """
class Bag({base}):
    __getattr__ = {base}.{reader}  # for convenience
    __setattr__ = {base}.__setitem__
    __delattr__ = {base}.__delitem__
"""
OWN_DICT = """
class Bag(dict):
    \"\"\"Items as attributes.\"\"\"

    def __init__(self, **fields):
        super().__init__(**fields)
        self.__dict__ = self
"""
FILLING = "bag = Bag(a=x)\nbag.b = bag.a + 1\nreturn bag['b'] * 2, len(bag)"
FIELD = "@torch.compile(dynamic=False)\ndef field(x):\n    return (x.sin() * x).sum()"
PLAIN_USE = "torch.compile(step)(torch.arange(6.0).reshape(2, 3))"
TRAINED = (
    "torch.autograd.grad(torch.compile(step)(w := torch.ones(3, requires_grad=True)).sum(), w)"
)


def step(body, top="", use=PLAIN_USE):
    return HEAD + STEP.format(top=top, body=textwrap.indent(body, "    "), use=use)


def net(body, more=""):
    return HEAD + NET.format(body=textwrap.indent(body, " " * 8), more=more)


def around(use, top=FIELD):
    return step("return x", top, use)


FIXED = [
    step(FILLING, ALIASED.format(base="dict", reader="get")),
    step(FILLING, ALIASED.format(base="OrderedDict", reader="__getitem__")),
    step(FILLING, OWN_DICT, f"{PLAIN_USE}, hasattr(Bag(), 'a')"),
    step("with torch.autograd.detect_anomaly():\n    return x.sin() * x", use=TRAINED),
    step("torch.autograd.set_detect_anomaly(False)\nreturn x + 1"),
    step("y = copy.deepcopy(x + 1)\ny += 1\nreturn x, y"),
    step("y = copy.deepcopy(x)\ny += 1\nreturn x, y"),
    step(
        "# A pair.\n@dataclass(frozen=True)\nclass Box:\n    gain: int = -2  # twice\n\n"
        "    def of(self, x):\n        return x * self.gain * SCALE\nreturn Box().of(x)"
    ),
    step("start = time.time()\ny = x + 1\nms = (time.time() - start) * 1e3\nprint(ms)\nreturn y"),
    net("print(f'{self.__class__.__name__} has {x.shape[0]} rows')\nreturn self.line(x)"),
    step("sizes = {'a': 1}\nprint(', '.join(sorted(sizes.keys())), 'A'.lower())\nreturn x + 1"),
    step("print(isinstance(x, int), hasattr(x, 'a'), torch.cuda.memory_allocated())\nreturn -x"),
    step("return x + torch.zeros(3, requires_grad=True, dtype=torch.float64)"),
    step("y = (x + 1).requires_grad_()\nreturn y * 2"),
    step("y = x + 1\nif y.ndim:\n    y.requires_grad = True\nreturn y * 2"),
    step(
        "y = x * 2\ny.retain_grad()  # to look at\nreturn y + 1",
        use="torch.compile(step)(torch.ones(3, requires_grad=True))",
    ),
    step("return torch.autograd.Variable(x * 2) * x", use=TRAINED),
    step("return -pow(x - 1, 1 + 1).sum(), 2 ** pow(x, 2)"),
    step("return x + 1 if torch.backends.mps.is_available() else x + 2"),
    net("h = torch.zeros(2, 3, requires_grad=True)\nreturn self.cell(x, h)"),
    net("h = torch.zeros(2, 3).requires_grad_()\nreturn self.line(x + h.detach())"),
    net("return nn.LayerNorm(3, eps=0.1).to(x.device)(self.line(x)) * self.line.bias"),
    net("norm = nn.RMSNorm(3)\nreturn norm(self.line(x))"),
    net("self.seen *= 2\nreturn self.line(x + self.seen)"),
    net("self.seen = self.seen.to(x.device)\nreturn self.line(x) + self.seen[0]"),
    net(
        "self.seen = self.seen.to(x.device)\nreturn self.line(x) * self.seen",
        more="    def reset_parameters(self):\n        self.seen.zero_()\n",
    ),
    around("torch.func.grad(field)(torch.ones(3))"),
    around("torch.func.vmap(torch.func.grad(field))(torch.ones(2, 3))"),
    around("torch.vmap(lambda row: field(row) * 2)(torch.ones(2, 3))"),
    around("torch.func.jvp(field, (torch.ones(3),), (torch.ones(3),))"),
]
UNFIXED = [
    step(FILLING, OWN_DICT, f"{PLAIN_USE}, vars(Bag(a=1))"),
    step(FILLING, OWN_DICT, f"{PLAIN_USE}, Bag(items=1).items"),
    step(FILLING, OWN_DICT + "class Wide(Bag):\n    a = 0"),
    step(FILLING, OWN_DICT.replace("super()", "self.lost = 1\n        super()")),
    step("with torch.autograd.detect_anomaly() as mode:\n    return x + 1"),
    step("return copy.deepcopy(x) * 2", use=TRAINED),
    step("return copy.deepcopy([x])[0]"),
    step("return copy.deepcopy(x.expand(2, 2, 3))"),
    net("return copy.deepcopy(self.line.weight) @ x.T"),
    step("class Box:\n    gain = x\nreturn Box.gain + 1"),
    step("class Box:\n    def of(self):\n        return x\nreturn Box().of() + 1"),
    step("class Box:\n    seen = []\nBox.seen.append(1)\nreturn x * len(Box.seen)"),
    step("class Box:\n    gain = 1\nBox.gain += 1\nreturn x * Box.gain"),
    step("class Box:\n    gain = SCALE\nreturn x * Box.gain"),
    step("class SCALE:\n    gain = 1\nreturn x * SCALE.gain"),
    step("class Box:\n    text = '''a\n    b'''\nreturn x * len(Box.text)"),
    step("words = iter('ab')\nprint(''.join(words))\nreturn x, list(words)"),
    step("words = iter('ab')\nprint(sorted(w for w in words))\nreturn x, list(words)"),
    step("words = iter('ab')\nprint(list([*words]))\nreturn x, list(words)"),
    step("print(UNSEEN.get(), UNSEEN.pop())\nreturn x", "from unseen import UNSEEN"),
    step("print(UNSEEN.random_())\nreturn x", "from unseen import UNSEEN"),
    step("start = time.time()\nreturn x + 1, start"),
    step("rate = 1 / time.time()\nreturn x + 1"),
    step("global SCALE\nSCALE = time.time()\nreturn x + 1"),
    step("return x.sum() * torch.ones((), requires_grad=True)", use=f"{PLAIN_USE}.backward()"),
    step("y = (x + 1).requires_grad_()\nreturn y * 2", use=f"{PLAIN_USE}.requires_grad"),
    HEAD + "@torch.compile\ndef step(x):\n    return (x + 1).requires_grad_() * 2\n",
    step("y = x * 2\ny.retain_grad()\nreturn y", use=f"{PLAIN_USE}.grad"),
    step("return torch.autograd.Variable(x, requires_grad=True)"),
    net("h = torch.zeros(2, 3, requires_grad=True)\nself.h = h\nreturn self.cell(x, h)"),
    net("self.norm = nn.LayerNorm(3)\nreturn self.norm(x)"),
    net("norm = nn.LayerNorm(3)\nreturn norm(x) * norm.weight"),
    net("return nn.Linear(3, 3)(x)"),
    net(
        "self.seen = self.seen.to(x.device)\nreturn self.shift(x)",
        more="    def shift(self, x):\n        return x + self.seen\n",
    ),
    step("return nn.LayerNorm(3)(x).sum()", use=f"{PLAIN_USE}.backward()"),
    step("y = copy.deepcopy(x)\nreturn y * y.gain"),
    step("x.requires_grad = False\nreturn x * 2", use=f"{PLAIN_USE}.numpy()"),
    net(
        "return self.cell(x, torch.zeros(2, 3, requires_grad=True))",
        more="    def freeze(self):\n        self.cell.requires_grad_(False)\n",
    ),
    around(
        "torch.func.jvp(torch.compile(nn.LayerNorm(1)), (torch.ones(1),), (torch.ones(1),))", ""
    ),
    around("torch.func.jacfwd(torch.compile(lambda x: x**2 / 3))(torch.ones(3))", ""),
    around("torch.func.hessian(torch.compile(lambda x: (x + 1).mul_(2).sum()))(torch.ones(3))", ""),
    around(
        "torch.func.jacrev(torch.compile(nn.TransformerEncoderLayer(2, 1)))(torch.ones(1, 2))", ""
    ),
    around("torch.func.vjp(field, torch.ones(3))"),
    around(
        "torch.autograd.grad(torch.func.grad(field)(w), w, create_graph=True)", FIELD + "\nw = 1"
    ),
]


def fix():
    return main(["--fix", "--unsafe-fixes", "--torch-version", "2.13", "--jobs", "1"])


def outcome(path, compiler):
    """Return what `main` gives, and the next random number."""
    torch.manual_seed(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "compile", compiler)
        patch.syspath_prepend(path.parent)
        patch.delitem(sys.modules, path.stem, raising=False)
        result = importlib.import_module(path.stem).main(), torch.rand(1)
        del sys.modules[path.stem]
    return result


def uncompiled(function=None, **options):
    return function or uncompiled


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("text", FIXED, ids=range(len(FIXED)))
def test_a_fixed_program_is_one_graph_and_does_the_same(text, workspace):
    before = outcome(workspace.write("original.py", text), uncompiled)
    (workspace.root / "original.py").unlink()
    path, graphs = workspace.write("fixed.py", text), []
    assert dynamolint.check(torch_version="2.13", jobs=1).findings
    assert fix() == 0

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    torch.testing.assert_close(outcome(path, uncompiled), before, rtol=0, atol=0)
    torch.compiler.reset()
    whole = partial(torch.compile, backend=backend, fullgraph=True)
    torch.testing.assert_close(outcome(path, whole), before)
    assert graphs
    assert all(f"#{line.partition('#')[2]}" in f"#{path.read_text()}" for line in text.split("\n"))


@pytest.mark.parametrize("text", UNFIXED, ids=range(len(UNFIXED)))
def test_no_fix_where_the_program_could_tell(text, workspace):
    workspace.write("main.py", text)
    findings = dynamolint.check(torch_version="2.13", jobs=1).findings
    assert {finding.fix for finding in findings} == {None}


def test_a_dict_subclass_is_fixed_in_its_own_file(workspace):
    bag = workspace.write("bag.py", ALIASED.format(base="dict", reader="get").replace("\n", "\r\n"))
    workspace.write("main.py", step(FILLING, "from bag import Bag"))
    assert fix() == 0
    assert (
        b"def __getattr__(self, name):\r\n        return dict.get(self, name)" in bag.read_bytes()
    )


def test_a_gradient_that_another_file_reads_is_kept(workspace):
    workspace.write("main.py", step("y = (x + 1).requires_grad_()\nreturn y * 2"))
    workspace.write("train.py", "import main\nmain.main().sum().backward()\n")
    assert [finding.fix for finding in dynamolint.check(torch_version="2.13").findings] == [None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            step("return x + torch.zeros(3, requires_grad=True)"),
            "drop `requires_grad` from `zeros`",
        ),
        (net("self.line.requires_grad_(False)\nreturn x"), "freeze or unfreeze `self.line`"),
        (step("print('x', x)"), "add `print` to `torch._dynamo.config.reorderable_logging"),
        (step("print(x, flush=True)"), "put `print` under `if not torch.compiler.is_comp"),
        (step("return copy.deepcopy(x)"), "use `x.detach().clone()`"),
        (net("return copy.deepcopy(self.line)(x)"), "copy `self.line` before"),
        (net("return self.rnn(x)").replace("cell = nn.GRUCell", "rnn = nn.GRU"), "call `self.rnn`"),
        (step("random.seed(0)", "import random"), "call `random.seed` before the compiled call"),
        (step("return x + random.gauss(0, 1)", "import random"), "use `torch.randn`"),
        (step("LOG.append(x + 1)", "LOG = []"), "add to `LOG` in the caller"),
        (around("torch.func.grad(field)(torch.ones(3))"), "`torch.compile(grad(field))`"),
        (net("return x") + "    \nfast = torch.compile(Net())\nisinstance(fast, Net)", "(fast, "),
        (
            net("return x") + "fast = torch.compile(Net())\ntorch.save(fast.state_dict(), 'w')",
            'getattr(fast, "_orig_mod", fast)',
        ),
        (
            net("return x") + "n = Net()\nn.line = torch.compile(n.line)\n"
            "torch.save(n.state_dict(), 'w')",
            "compile the parts of `n` in place",
        ),
    ],
    ids=lambda given: given[-30:],
)
def test_help_fits_the_code(text, expected, workspace):
    workspace.write("main.py", text)
    findings = dynamolint.check(torch_version="2.13", jobs=1).findings
    assert expected in " ".join(finding.help for finding in findings)
