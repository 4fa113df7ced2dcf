"""Each call is given an instance of a class that was just defined."""

import torch


def scale(x, options):
    return x * options.gain


def main(device="cpu"):
    fast, results = torch.compile(scale), []
    for _ in range(6):

        class Options:
            gain = 2

        results.append(fast(torch.ones(3, device=device), Options()))
    return results
