"""An `except` clause waits for the error of a tensor operator."""

import torch


def solve(matrix, rhs):
    try:
        return torch.linalg.inv(matrix) @ rhs
    except RuntimeError:
        return matrix.t() @ rhs


def main(device="cpu"):
    return torch.compile(solve)(torch.ones(4, 2, device=device), torch.ones(4, device=device))
