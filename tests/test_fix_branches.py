"""A test of data that a fix rewrites gives the same on awkward inputs, and stays in one graph."""

import runpy
import textwrap
from math import inf, nan

import pytest
import torch

import dynamolint
from dynamolint.frontends.cli import main

PROGRAM = """\
import logging, math, warnings
import numpy as np
import torch
import torch.nn.functional as F
logger = logging.getLogger(__name__)
def on_first_rank(function):
    def wrapped(*args):
        return function(*args) if RANK == 0 else None
    return wrapped
RANK, SEEN, warn_once = 0, [], on_first_rank(warnings.warn)
def warn_and_count(text):
    SEEN.append(text)
def step(x: torch.Tensor, other: torch.Tensor, limit: float = 2.0, strict: bool = True):
{}
compiled = torch.compile(step)
"""
INPUTS = [
    *([1.0, 2.0, 3.0], [0.0, 0.0, 0.0], [-4.0, 0.0, 9.0], [0.25, 0.5, 0.125], [-1.0, -2.0, -3.0]),
    *([1.0, inf, -inf], [nan, 1.0, 0.0], []),
]
RAISE = "\n    raise ValueError(f'bad {x}')\nreturn x * 2"
CHECKS = [
    *(
        f"if {test}:{RAISE}"
        for test in (
            "other is not None and x.sum() >= limit",
            "strict and (x.max() > 5 or x.min() < 0)",
            "x.numel() > 0 and x.max() > 5 and x.min() < 0",
            "x.isnan().any() and strict",
            "x.dim() != 1 or (x < 0).any()",
            "not (x.isfinite().all() and (x >= 0).all())",
            "(x > 0).any() and not (x < 0).any()",
            "x.isnan().any().item()",
            "float(x.sum()) > 5.5",
            "int(x.nan_to_num(0, 0, 0).sum()) == 0",
            "not 0 <= x.sum() <= 5",
            "not torch.equal(x, other)",
            "x.equal(other)",
            "not torch.allclose(x, other, atol=0.5)",
            "any(x < 0)",
            "not all(x > 0)",
            "any(one.isnan().any() for one in (x, other))",
            "0 in x",
            "2 not in x",
        )
    ),
    "if x.dim() > 1:\n    x = x[0]\nelif (x < 0).any():" + RAISE,
    "if (x < 0).any():  # why\n    # how\n    text = f'bad {x}'\n    raise ValueError(text)\nreturn x * 2",
    "even = np.array(x.shape) % 2 < 1\nif even.any():\n    where = np.where(even)[0].tolist()"
    + RAISE,
    "assert torch.equal(x, other), (\n    'one '\n    'two'\n)\nreturn x * 2",
    "assert x.dim() == 1 and (x > 0).all(), f'bad {x}'\nreturn x * 2",
    "assert not strict or x.sum().item() > 0\nreturn x * 2",
    "assert 0 < x.sum().item() < 9\nreturn x * 2",
    "torch._assert((x > 0).all(), 'bad')\nreturn x * 2",
]
CHOICES = [
    "if not torch.isfinite(x).all():\n    # nearly the most\n"
    "    most = torch.finfo(x.dtype).max - 1000\n    x = torch.clamp(x, min=-most, max=most)\nreturn x * 0.5",
    "if x.dtype == torch.float32 and x.isinf().any():\n    x = x.clamp(-1e6, 1e6)\nreturn x + 1",
    "if x.isnan().any():\n    x = torch.nan_to_num(x)\nreturn x + 1",
    "if x.sum() > 0:\n    x = x - x.mean()\nreturn x * 2",
    "return x.log() if (x > 0).all() else x",
    "return x / x if x.all() else x.nan_to_num()",
    "if not ((x >= 0) & (x <= 1)).all():\n    x = x.sigmoid() if strict else x.softmax(dim=0)\nreturn x * 2",
    "if x.isfinite().all():\n    y = x.tanh()\nelse:\n    y = x.nan_to_num(0.0, 1.0, -1.0)\nreturn y",
    "norm = x.norm()\nif norm > limit:\n    x = x * (limit / norm)\nreturn x * 3",
    "loss = x.sum()\nif loss > 1:\n    loss = loss / 2\nreturn loss",
    "if x.sum() > 0:\n    return x / x.sum()\nreturn x * limit",
    "if strict or x.sum() > 0:\n    return x + 1\nreturn x - 1",
    "y = x + 1 if not strict and x.sum() > 0 else x - 1\nreturn y",
    "if x.dim() > 1:\n    y = x[0]\nelif x.sum() > 0:\n    y = x * 2\nelse:\n    y = -x\nreturn y",
    "return x.sqrt() if torch.rand(()) < 0.5 else x.exp()",
    "if torch.equal(x, other):\n    return x\nreturn x * 2",
    "return (x + 1 if 3 in x else x) * 2",
    "return x + 1 if all(one.sum() > 0 for one in (x, other)) else x",
    "return x + 1 if x.sum().item() > 2 else x",
    "return x + 1 if np.any(other.numpy() > 2) else x",
    "short = torch.ones(2)\nlong = short / 4\nreturn x[:, None] * (long if x.sum() > 2 else short)",
]
GUARDS = [
    "y = x * 2\nbad = x < 0\nif bad.any():\n    y[bad] = float('-inf')\nreturn y",
    "y = x * 2\nif (y == 0).sum() != 0:\n    y[y == 0] = 1\nreturn y",
    "y = x * 2\nbad = x < 0\nif strict and torch.any(bad):\n    y.masked_fill_(bad, 0.0)\nreturn y",
    "bad = x < 0\nif bad.any().item():\n    x = x.masked_fill(bad, -limit)\nreturn x * 2",
]
REPORTS = [
    "if x.isnan().any() or x.isinf().any():\n    warnings.warn('odd')\nreturn x * 2",
    "if (x < 0).sum().item() > 1:\n    count = (x < 0).sum().item()\n    logger.info(f'{count}')\nreturn x * 2",
    "if x.sum() <= 0:\n    warn_once('odd')\nreturn x * 2",
]
SELECTIONS = [
    "keep = other > 1\nreturn 1 / (x * 2)[keep].mean()",
    "keep = x > 0\nreturn torch.mean(torch.stack([x, x + 1], dim=1)[keep])",
    "return torch.stack([x, x + 1], dim=1)[x > 0].sum()",
    "rows, labels = x.nan_to_num(0, 0, 0)[:, None] * torch.ones(4).cumsum(0), other.long()\n"
    "return F.cross_entropy(rows[x > 0], labels[x > 0], label_smoothing=0.1)",
    "rows, labels = x.nan_to_num(0, 0, 0)[None, :, None] * torch.ones(4).cumsum(0), other.long()[None]\n"
    "keep = labels != 2\nreturn F.nll_loss(rows[keep], labels[keep], reduction='sum')",
    "return x[other.argmax()] * 2",
    "return x[None, None].sum(torch.arange(1, len(x.shape) + 1).tolist())",
    "return x.reshape(torch.tensor(x.shape).prod().item(), 1)",
    "return x.reshape(int(torch.prod(torch.tensor(x.shape))), 1)",
]
UNFIXABLE = [
    "if x.any() and x.max() > 5:" + RAISE,
    "if x.any() and x[2] > 5:" + RAISE,
    "if x.any() and torch.rand(()) < 0.5:" + RAISE,
    "if x.any():\n    SEEN.append(1)" + RAISE,
    "if x.any():\n    x = x + other\nreturn x",
    "if x.any():\n    x = F.dropout(x)\nreturn x",
    "if x.any():\n    x = F.relu(x, True)\nreturn x",
    "if x.any():\n    x = x.mean(0)\nreturn x",
    "if x.any():\n    x = x * (1 / limit)\nreturn x",
    "if x.isnan().any():\n    x = torch.zeros_like(x)\nreturn x",
    "scale = other.sqrt().sum()\nif scale > 0:\n    x = x / scale\nreturn x",
    "norm = x.norm()\nx = x + 1\nif norm > 1:\n    x = x / norm\nreturn x",
    "with torch.no_grad():\n    norm = x.norm()\nif norm > 1:\n    x = x / norm\nreturn x",
    "most = 1\nif x.any():\n    most = 2\n    x = x * most\nreturn x * most",
    "most = 1\nif x.any():\n    most = 2\n    y = x * most\nelse:\n    y = x + most\nreturn y",
    "x = x.long()\nif x.any():\n    x = x.sigmoid()\nreturn x",
    "one, two = torch.ones(2), torch.ones(1)\nreturn one if x.any() else two",
    "one, two = torch.ones(2), torch.ones(2).double()\nreturn one if x.any() else two",
    "x = x + 1\nrows = (x > 0).long()\nif rows.any():\n    x[rows] = 0\nreturn x",
    "x = x + 1\nbad = x < 0\nif bad.any():\n    x[bad] = torch.rand(())\nreturn x",
    "x = x + 1\nbad = x < 0\nif bad.any():\n    x[~bad] = 0\nreturn x",
    "x = x + 1\nbad = x < 0\nif bad.all():\n    x[bad] = 0\nreturn x",
    *(
        f"{before}\nbad = y.isnan()\nif bad.any():\n    y[bad] = 0\nreturn y"
        for before in ("y = x", "y = x.softmax(0)", "y = x + 1\nsquare = y * y")
    ),
    "most = 1\nif x.max() > most: most = 2; x = x * most\nreturn x",
    "if x.any():\n    warn_and_count('odd')\nreturn x",
    "if torch.rand(()) < 0.5:\n    warnings.warn('odd')\nreturn x",
    "if x.any():\n    count = 1\n    warnings.warn('odd')\nreturn x * count",
]


def program(body):
    return PROGRAM.format(textwrap.indent(body, "    "))


def fix_all():
    return main(["--fix", "--unsafe-fixes", "--torch-version", "2.13", "--jobs", "1"])


def globals_of(text):
    names = {"__name__": __name__}
    exec(text, names)
    return names


def fixed(text, workspace):
    """Return a program once it is fixed, and its globals."""
    path = workspace.write("main.py", text)
    assert fix_all() == 0
    return path.read_text(), globals_of(path.read_text())


def behaviour(step, numbers, *, strict):
    """Return the result, the gradient and the next random number, or None if it raises."""
    torch.manual_seed(len(str(numbers)))
    x = torch.tensor(numbers, requires_grad=True)
    try:
        result = step(x, torch.tensor(INPUTS[0][: len(numbers)]), strict=strict)
    except (AssertionError, IndexError, RuntimeError, ValueError):
        return None
    return result.detach(), torch.autograd.grad(result.sum(), x), torch.rand(())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "bodies",
    [CHECKS, CHOICES, GUARDS, REPORTS, SELECTIONS],
    ids=["checks", "choices", "guards", "reports", "selections"],
)
def test_a_fix_keeps_results_gradients_draws_and_failures_in_one_graph(bodies, workspace):
    paths = [workspace.write(f"case{n}.py", program(body)) for n, body in enumerate(bodies)]
    originals = [runpy.run_path(str(path))["step"] for path in paths]
    fix_all()
    assert [one.path for one in dynamolint.check(torch_version="2.13", jobs=1).findings] == []
    for path, body, original in zip(paths, bodies, originals, strict=True):
        text = path.read_text()
        assert text != program(body)
        assert text.count("#") >= body.count("#")
        names = globals_of(text)
        compiled = torch.compile(names["step"], backend="eager", fullgraph=True)
        runs = [(names["step"], one, strict) for one in INPUTS for strict in (True, False)]
        for step, numbers, strict in [*runs, *((compiled, one, True) for one in INPUTS[:3])]:
            old, new = (behaviour(one, numbers, strict=strict) for one in (original, step))
            assert (old is None) == (new is None), (text, numbers)
            torch.testing.assert_close(new, old, equal_nan=True, msg=f"{text}{numbers}")


def test_no_fix_where_running_more_or_less_could_be_told(workspace):
    for number, body in enumerate(UNFIXABLE):
        workspace.write(f"case{number}.py", program(body))
    findings = dynamolint.check(torch_version="2.13", jobs=1).findings
    findings = [one for one in findings if one.code == "DYN201"]
    assert len({one.path for one in findings}) == len(UNFIXABLE)
    assert [one.path for one in findings if one.fix] == []


def test_a_check_in_a_helper_still_takes_what_its_other_callers_pass(workspace):
    text = program("return checked(x)") + (
        "def checked(x):\n    if (x < 0).any():\n        raise ValueError('negative')\n    return x\n"
        "def eager(sign):\n    return checked(np.ones(2) * sign)\n"
        "class Loader:\n    def load(self, path):\n"
        "        try:\n            return np.load(path)\n        except ValueError:\n            pass\n"
    )
    _, names = fixed(text, workspace)
    assert names["eager"](1).tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="negative"):
        names["eager"](-1)
    for caught in ("run(self)", "eager(1)", "self.load(1)"):
        workspace.write(
            "main.py", f"from other import run\n{text.replace('np.load(path)', caught)}"
        )
        assert dynamolint.check(torch_version="2.13", jobs=1).findings[0].fix is None


@pytest.mark.parametrize(
    ("check", "condition"),
    [
        ("if len(x[x > 0]) == 0:\n    raise ValueError('none')", "len(x[x > 0]) != 0"),
        ("most = x.long().max().item()\nif most < 1:\n    raise ValueError('none')", "most >= 1"),
    ],
)
def test_a_check_of_a_captured_number_becomes_torch_check(check, condition, workspace):
    text = program(f"{check}\nreturn x * 2").replace("(step)", "(step, fullgraph=True)")
    text, names = fixed(text, workspace)
    assert f"torch._check({condition}, lambda: 'none')" in text
    step = torch.compile(names["step"], backend="eager", fullgraph=True)
    assert step(torch.ones(2), None).tolist() == [2, 2]
    with pytest.raises(RuntimeError):
        step(-torch.ones(2), None)


@pytest.mark.filterwarnings("ignore")
def test_a_stock_transformer_applies_its_mask_as_given(workspace):
    text = (
        "import torch\nnet = torch.nn.Transformer(4, 2, 1, 1, 4, dropout=0.0)\n"
        "def step(x, mask: torch.Tensor):\n"
        "    return net(\n        x, x, mask,\n        tgt_mask=mask,\n    )\n"
        "compiled = torch.compile(step, backend='eager', fullgraph=True)\n"
    )
    _, names = fixed(text, workspace)
    x = torch.linspace(-1, 1, 12).reshape(3, 1, 4)
    for mask in (torch.full((3, 3), -inf).triu(1), torch.eye(3)):
        expected = names["net"](x, x, mask, tgt_mask=mask)
        torch.testing.assert_close(names["compiled"](x, mask), expected)
