"""Compiled code calls `set_stance`, or a function that it decorates."""

import torch


def step(x):
    with torch.compiler.set_stance("default"):
        return x.sin() + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
