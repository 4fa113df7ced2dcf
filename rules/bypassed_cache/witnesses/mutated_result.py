"""The result of a cached function is changed in place, and tracing makes a new one each time."""

import functools

import torch


@functools.lru_cache
def totals(width):
    return torch.zeros(width)


def accumulate(x):
    return totals(3).add_(x.cpu()) * 2


def main(device="cpu"):
    fast = torch.compile(accumulate)
    return [fast(torch.ones(3, device=device)) for _ in range(3)]
