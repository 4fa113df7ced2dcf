import torch


def halve(value):
    return value / 2


def step(x):
    return halve(x) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
