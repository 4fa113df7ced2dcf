"""The shape of an input differs from call to call under `dynamic=False`."""

import torch


def shift(x):
    return x + 1


def main(device="cpu"):
    fast = torch.compile(shift, dynamic=False)
    return [fast(torch.ones(length, device=device)) for length in range(2, 8)]
