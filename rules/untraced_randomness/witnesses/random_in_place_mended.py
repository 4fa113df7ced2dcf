import torch


def step(x):
    return torch.randint_like(x, 0, 1) + x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
