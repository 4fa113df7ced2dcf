import torch


def step(x):
    return (x - x * 2) ** 2 / 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
