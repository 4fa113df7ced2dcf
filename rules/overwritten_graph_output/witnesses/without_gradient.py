"""Gradients are on, but nothing needs one, so the call awaits no backward pass."""

import torch

NEEDS_CUDA = True


def double(x):
    return x.sin() * 2


def main(device="cpu"):
    fast = torch.compile(double, mode="reduce-overhead")
    first = fast(torch.ones(4, device=device))
    second = fast(torch.zeros(4, device=device))
    return first + second
