"""An operator does the work."""

import torch


def step(x):
    y = (x + 1).cpu()
    y.abs_()
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
