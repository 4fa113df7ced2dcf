import torch

gain = 2


def step(x):
    return (x + 1) * gain


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
