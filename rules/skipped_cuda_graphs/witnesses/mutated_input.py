"""The graph changes one of its inputs in place."""

import torch

NEEDS_CUDA = True


def step(x):
    x.mul_(2)
    return x.sin()


def main(device="cpu"):
    fast = torch.compile(step, mode="reduce-overhead")
    return [fast(torch.ones(4, device=device)).clone() for _ in range(3)]
