"""A class is defined."""

import torch


def step(x):
    y = x + 1

    class Box:
        gain = 2

    return y * Box.gain


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
