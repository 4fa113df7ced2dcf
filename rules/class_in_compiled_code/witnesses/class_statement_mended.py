import torch


class Box:
    gain = 2


def step(x):
    y = x + 1
    return y * Box.gain


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
