"""The first call of a compiled object is made under the stance `fail_on_recompile`."""

import torch


def step(x):
    return x.sin() + 1


def main(device="cpu"):
    compiled, x = torch.compile(step), torch.ones(3, device=device)
    with torch.compiler.set_stance("fail_on_recompile"):
        return compiled(x)
