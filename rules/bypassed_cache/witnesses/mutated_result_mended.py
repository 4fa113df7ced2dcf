import functools

import torch


@functools.lru_cache
def totals(width):
    return torch.zeros(width)


def accumulate(x, total):
    return total.add_(x.cpu()) * 2


def main(device="cpu"):
    fast = torch.compile(accumulate)
    return [fast(torch.ones(3, device=device), totals(3)) for _ in range(3)]
