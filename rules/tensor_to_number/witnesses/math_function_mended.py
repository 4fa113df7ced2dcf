import torch


def step(x):
    y = x + 1
    return y * torch.sqrt(y.sum())


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
