import torch


class Options:
    gain = 2


def scale(x, options):
    return x * options.gain


def main(device="cpu"):
    fast, results = torch.compile(scale), []
    for _ in range(6):
        results.append(fast(torch.ones(3, device=device), Options()))
    return results
