"""The call is under autocast, a layer opts out, and `backward()` is called outside."""

import torch
from torch import nn


def step(x, gate):
    with torch.autocast(x.device.type, enabled=False):
        return gate(x)


def main(device="cpu"):
    gate = nn.Linear(3, 2).to(device)
    x = torch.full((2, 3), 100.3, device=device)
    with torch.autocast(device, dtype=torch.bfloat16):
        scores = torch.compile(step)(x, gate)
    scores.sum().backward()
    return gate.weight.grad
