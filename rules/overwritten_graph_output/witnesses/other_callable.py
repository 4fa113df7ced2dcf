"""A call of another compiled function reuses the memory."""

import torch

NEEDS_CUDA = True


def double(x):
    return x.sin() * 2


def halve(x):
    return x.cos() / 2


def main(device="cpu"):
    fast = torch.compile(double, mode="reduce-overhead")
    other = torch.compile(halve, mode="reduce-overhead")
    with torch.no_grad():
        first = fast(torch.ones(4, device=device))
        second = other(torch.zeros(4, device=device))
        return first + second
