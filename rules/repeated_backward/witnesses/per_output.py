"""Two outputs of one compiled call each get a backward pass."""

import torch


def losses(u, v):
    return u.sin().sum(), v.exp().sum()


def main(device="cpu"):
    u = torch.ones(3, device=device, requires_grad=True)
    v = torch.ones(3, device=device, requires_grad=True)
    first, second = torch.compile(losses)(u, v)
    first.backward()
    second.backward()
    return u.grad, v.grad
