"""A tensor decides whether to raise."""

import torch


def step(x):
    y = x * 2
    if not torch.isfinite(y).all():
        raise ValueError("not finite")
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
