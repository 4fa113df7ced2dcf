"""`backward()` is called."""

import torch


def step(x):
    (x * x).sum().backward()
    return x.grad


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    return torch.compile(step)(x)
