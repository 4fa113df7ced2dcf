"""`requires_grad_()` is called on a tensor."""

import torch


def step(x):
    return (x + 1).requires_grad_() * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
