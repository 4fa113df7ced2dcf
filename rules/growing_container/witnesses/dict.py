"""A dict that outlives the call gets a new key on each call."""

import torch

history = {}


def step(x, index):
    history[index] = x.mean()
    return x + 1


def main(device="cpu"):
    fast = torch.compile(step)
    for index in range(6):
        fast(torch.ones(3, device=device), index)
    return history
