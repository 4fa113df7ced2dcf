"""A global integer is changed between calls."""

import torch

epoch = 0


def scale(x):
    return x * epoch


def main(device="cpu"):
    global epoch
    fast, results = torch.compile(scale), []
    for index in range(2, 8):
        epoch = index
        results.append(fast(torch.ones(3, device=device)))
    return results
