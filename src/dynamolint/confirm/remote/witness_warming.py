"""Paying once, before the forks, for what each run would otherwise pay for.

Nothing here may start a thread or CUDA, since neither survives a fork. What fails is left to the
runs, which report it.
"""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterable

import torch
import torch._dynamo

# Functions that keep their answer, and that take seconds to find it. Releases move them about.
_SLOW_QUESTIONS = (
    ("torch._inductor.cpu_vec_isa", "pick_vec_isa"),
    ("torch._inductor.codecache", "pick_vec_isa"),
    ("torch._inductor.codecache", "torch_key"),
    ("triton.compiler.compiler", "triton_key"),
    ("triton.runtime.cache", "triton_key"),
)
# A graph with gradients imports the first, which takes a second, and a guard on a size the other.
_LATE_IMPORTS = ("torch._inductor.pattern_matcher", "sympy.tensor.tensor")


def by_compiling(backend: str) -> None:
    """Only for runs on the CPU: Dynamo starts CUDA, where there is one, whatever it compiles."""
    layer = torch.nn.Linear(2, 2)
    chosen = backend if backend == "inductor" else "aot_eager"
    with contextlib.suppress(Exception):
        # No backward pass: autograd's threads, once started, do not survive a fork.
        with torch.no_grad():
            torch.compile(lambda x: layer(x).cos(), backend=chosen)(torch.zeros(2))
        torch.optim.SGD(layer.parameters(), lr=0.1).step()
        failing = torch.compile(lambda x: x + 1 if x.sum() else x, fullgraph=True)  # noqa: DYN201
        failing(torch.zeros(2))  # reporting a break has lazy imports of its own
    by_importing(_LATE_IMPORTS)
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()


def by_asking() -> None:
    for module, function in _SLOW_QUESTIONS:
        with contextlib.suppress(Exception):
            getattr(importlib.import_module(module), function)()


def by_importing(modules: Iterable[str]) -> None:
    for name in modules:
        if name.partition(".")[0] in ("torch", "triton", "sympy", "networkx"):
            with contextlib.suppress(Exception):
                importlib.import_module(name)
