import torch


def step(x):
    return torch.where(x > 2, x, 0.0).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
