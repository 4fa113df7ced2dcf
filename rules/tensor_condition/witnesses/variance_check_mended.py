import torch


def step(x):
    variance = x + 1
    return 0.5 * (variance.log() + x**2 / variance).mean()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
