import torch


def step(x):
    y = x + 1
    return torch.where(y > 2, y + 1, y)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
