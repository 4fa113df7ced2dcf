import torch


def row(x):
    return x.sin() + x.sum()


def step(x):
    return torch.vmap(row)(x * 2) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
