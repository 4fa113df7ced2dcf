import torch


def halve(value):
    return value / 2


def step(x):
    return halve(x) + 1


def main(device="cpu"):
    x = torch.ones(3, device=device)
    return torch.compile(step)(x)
