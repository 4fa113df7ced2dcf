"""An `except` clause waits for an error that depends on the data."""

import torch


def factor(matrix):
    try:
        return torch.linalg.cholesky(matrix)
    except RuntimeError:
        return torch.zeros_like(matrix)


def main(device="cpu"):
    return torch.compile(factor)(-torch.eye(2, device=device))
