import torch


def factor(matrix):
    lower, failed = torch.linalg.cholesky_ex(matrix)
    return torch.where(failed > 0, 0.0, lower)


def main(device="cpu"):
    return torch.compile(factor)(-torch.eye(2, device=device))
