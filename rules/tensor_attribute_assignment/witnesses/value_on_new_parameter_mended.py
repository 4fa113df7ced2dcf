import torch


def step(x):
    weight, scale = x + 1, 2.0
    return weight * scale


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
