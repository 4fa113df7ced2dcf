"""`retain_grad()` is called."""

import torch


def step(x):
    y = x * 2
    y.retain_grad()
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device, requires_grad=True))
