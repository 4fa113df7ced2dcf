import torch


def double(x):
    return x * 2


def step(x):
    return double(x + 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
