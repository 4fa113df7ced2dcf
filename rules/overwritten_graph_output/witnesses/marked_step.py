"""A new step is marked between two calls that belong together."""

import torch

NEEDS_CUDA = True


def double(x):
    return x.sin() * 2


def main(device="cpu"):
    fast = torch.compile(double, mode="reduce-overhead")
    with torch.no_grad():
        torch.compiler.cudagraph_mark_step_begin()
        first = fast(torch.ones(4, device=device))
        torch.compiler.cudagraph_mark_step_begin()
        second = fast(torch.zeros(4, device=device))
        return first + second
