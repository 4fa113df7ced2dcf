"""`nonzero`, `masked_select`, `unique`, `bincount` or one of their kin is called."""

import torch


def step(x):
    return x.masked_select(x > 2).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
