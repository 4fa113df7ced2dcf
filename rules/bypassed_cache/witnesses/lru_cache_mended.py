import functools

import torch


@functools.lru_cache
def projection(width):
    return torch.randn(width)


def project(x, weights):
    return x * weights.to(x.device)


def main(device="cpu"):
    fast, x = torch.compile(project), torch.ones(3, device=device)
    return torch.equal(fast(x, projection(3)), fast(x, projection(3)))
