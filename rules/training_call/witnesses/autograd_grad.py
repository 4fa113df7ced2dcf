"""`torch.autograd.grad` is called."""

import torch


def step(x):
    return torch.autograd.grad((x * x).sum(), x)[0] + 1


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    return torch.compile(step)(x)
