"""Compiled code enters `config.patch`, or calls a function that it decorates."""

import torch
import torch._dynamo


def step(x):
    with torch._dynamo.config.patch(verbose=False):
        return x.sin() + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
