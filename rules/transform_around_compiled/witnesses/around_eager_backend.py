"""A batching or reverse-mode transform is around a callable with `backend="eager"`."""

import torch


def row(x):
    return x.sin() + x.sum(-1, keepdim=True)


def main(device="cpu"):
    return torch.vmap(torch.compile(row, backend="eager"))(torch.ones(4, 3, device=device))
