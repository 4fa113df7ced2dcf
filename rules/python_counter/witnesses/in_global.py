"""A global integer counts the calls."""

import torch

steps = 0


def step(x):
    global steps
    steps += 1
    return x * steps


def main(device="cpu"):
    fast = torch.compile(step)
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
