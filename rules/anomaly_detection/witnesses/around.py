"""Anomaly mode is on while a compiled function with gradients is called."""

import torch


def step(x):
    return (x.sin() * x).sum()


def main(device="cpu"):
    torch.autograd.set_detect_anomaly(True)
    x = torch.ones(3, device=device, requires_grad=True)
    torch.compile(step)(x).backward()
    return x.grad
