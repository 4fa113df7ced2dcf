"""`jacrev` or `hessian` is inside compiled code."""

import torch


def step(x):
    return torch.func.jacrev(lambda row: row.sin())(x[0]) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
