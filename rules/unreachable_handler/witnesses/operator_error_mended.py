import torch


def solve(matrix, rhs):
    if matrix.shape[0] == matrix.shape[1]:
        return torch.linalg.inv(matrix) @ rhs
    return matrix.t() @ rhs


def main(device="cpu"):
    return torch.compile(solve)(torch.ones(4, 2, device=device), torch.ones(4, device=device))
