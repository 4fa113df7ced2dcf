"""A cached function has a side effect or a random result, and tracing ignores the cache."""

import functools

import torch


@functools.lru_cache
def projection(width):
    return torch.randn(width)


def project(x):
    return x * projection(3).to(x.device)


def main(device="cpu"):
    fast, x = torch.compile(project), torch.ones(3, device=device)
    return torch.equal(fast(x), fast(x))
