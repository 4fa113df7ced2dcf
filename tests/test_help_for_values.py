"""The help for a value that leaves the graph fits what the code does with it, and names it."""

import textwrap

import dynamolint

PROGRAM = """\
import math, warnings
import numpy as np
import torch
import torch.nn.functional as F
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.expert, self.rate, self.hop = torch.nn.Linear(2, 2), 0.1, np.prod([2, 4])
        self.register_buffer("ready", torch.tensor(False))
        self.register_buffer("width", torch.tensor(2))
    def forward(self, x, index: torch.Tensor, count=None):
        mask = x > 0
{}
model = torch.compile(Net())
"""
# The body, words that the help of its first finding has, and words that would mislead.
CASES = [
    ("if not self.ready:\n    self.ready.fill_(True)", "set-up in eager code", "torch.where"),
    ("if self.ready:\n    x = x * 2", "`self.ready` as a Python bool", "torch.where"),
    ("if x.any():\n    x = x * 2", "both values of `x`", "Python bool"),
    ("if x.any():\n    x = self.expert(x)", "decide `x.any()` before", "torch.where"),
    ("if x.any():\n    x = F.pad(x, (0, 1))", "decide `x.any()` before", "torch.where"),
    ("if count and x.max() > 1:\n    raise ValueError", "`torch._assert_async`", "torch.where"),
    ("if x.any():\n    warnings.warn('odd')", "is_compiling()", "torch.where"),
    ("while x.norm() > 1:\n    x = x / 2", "fixed number of rounds", "torch.where"),
    ("if mask.all():\n    mask = None", "keep `mask` while compiling", "torch.where"),
    ("if mask.any():\n    x[mask] = self.expert(x)", "through `mask`", "torch.where"),
    (
        "draw = torch.rand([])\nif draw < self.rate:\n    x = self.expert(x)",
        "`self.rate > 0`",
        "torch.where",
    ),
    ("count = int(index.max()) + 1", "callers pass `count`", "detach"),
    ("top = index.max().item()\nif top > 2:\n    x = x * 2", "control flow needs `top`", "capture"),
    ("x = x / x.sum().item()", "detach `x.sum()`", "size"),
    ("self.last = x.sum().item()", "after the compiled call", "capture"),
    ("parts = x.split(index.tolist())\nfor part in parts:\n    pass", "of `index`", "loop"),
    ("axes = torch.arange(2, x.dim()).tolist()", "`list(range(...))`", "capture"),
    ("pad = math.ceil(5 / self.hop)", "convert `self.hop`", "in place of NumPy"),
    ("x = x[: index.max()]", "with `index.max()`", "fixed bound"),
    ("x = x.new_zeros(self.width)", "`self.width` as a Python int", "capture"),
    ("rows = torch.where(mask)[0]", "the indices of `mask`", "torch.where"),
    ("hit = mask.nonzero()\nfor one in hit:\n    pass", "in place of `hit`", "capture"),
    ("x = F.one_hot(index)", "not read from `index`", "capture"),
    ("x[mask] = self.expert(x[mask])", "`self.expert` still gets only", "torch.where"),
    ("x = x[mask].mean()", "zeros outside `mask`", "capture"),
    ("x = F.cross_entropy(x[mask], index)", "outside `mask` to `ignore_index`", "capture"),
    ("index = index[:, mask]", "leave `index` whole", "torch.where"),
    ("np.argpartition(count, 2)", "`torch.topk`", "own operators"),
]


def test_the_help_fits_the_code(workspace):
    for number, (body, _, _) in enumerate(CASES):
        workspace.write(f"case{number}.py", PROGRAM.format(textwrap.indent(body, " " * 8)))
    findings = dynamolint.check(torch_version="2.13", jobs=1).findings
    helps = {one.path: one.help for one in reversed(findings) if one.code.startswith("DYN2")}
    unfit = [
        (body, help)
        for number, (body, fitting, misleading) in enumerate(CASES)
        if fitting not in (help := helps.get(f"case{number}.py", "")) or misleading in help
    ]
    assert unfit == []
