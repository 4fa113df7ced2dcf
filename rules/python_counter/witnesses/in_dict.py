"""An integer in a dict counts the calls."""

import torch

totals = {"steps": 0}


def step(x):
    totals["steps"] += 1
    return x + 1


def main(device="cpu"):
    fast = torch.compile(step)
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
