"""`%` formats a tensor as a number."""

import torch


def step(x):
    return x * 2, "%.2f" % x.sum()  # noqa: UP031


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
