import torch


def step(x):
    y = x * 2
    return torch.where(y.sum() > 0, y + 1, y - 1)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
