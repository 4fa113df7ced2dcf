"""torch's generator is seeded, saved or restored."""

import torch


def step(x):
    torch.manual_seed(1)
    return x + torch.rand_like(x) * 0


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
