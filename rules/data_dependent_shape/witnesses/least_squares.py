"""The residuals of `torch.linalg.lstsq` depend on the rank."""

import torch


def step(x):
    square = x @ x.T + torch.eye(2, device=x.device)
    return torch.linalg.lstsq(square, x).solution * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
