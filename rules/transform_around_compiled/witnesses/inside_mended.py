import torch


def row(x):
    return x.sin() + x.sum(-1, keepdim=True)


def step(x):
    return row(x * 2) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
