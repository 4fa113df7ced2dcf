import torch


def step(x):
    return torch.diag(x[0].cos()) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
