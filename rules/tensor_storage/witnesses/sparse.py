"""A sparse tensor is made."""

import torch


def step(x):
    return torch.sparse.mm(x.to_sparse(), x.T) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
