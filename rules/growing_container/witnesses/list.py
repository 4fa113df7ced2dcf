"""A list that outlives the call is appended to."""

import torch

history = []


def step(x):
    history.append(x.mean())
    return x + 1


def main(device="cpu"):
    fast = torch.compile(step)
    for _ in range(6):
        fast(torch.ones(3, device=device))
    return history
