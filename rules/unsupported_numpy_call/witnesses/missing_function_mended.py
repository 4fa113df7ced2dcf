import torch


def step(x):
    y = x[0] + 1
    return (y / 9).clamp(0, 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
