"""The function under a transform in compiled code prints, or branches on a tensor."""

import torch


def row(x):
    print("row")
    return x.sin() + x.sum()


def step(x):
    return torch.vmap(row)(x * 2) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
