"""A loop runs over a dimension whose size differs from call to call."""

import torch


def energy(signal):
    total = 0
    for step in range(signal.shape[0]):
        total = total + signal[step] ** 2
    return total


def main(device="cpu"):
    fast = torch.compile(energy, dynamic=True)
    return [fast(torch.ones(length, 9, device=device)) for length in range(2, 8)]
