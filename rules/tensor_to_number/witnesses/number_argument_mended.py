import torch


def step(x):
    return torch.ones_like(x) * x.mean() + x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
