import torch


def step(x):
    return x * 2, x.sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
