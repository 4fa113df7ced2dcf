"""A tensor picks an item of a list, a tuple or a `ModuleList`."""

import torch


def step(x):
    gains = [1.0, 2.0, 3.0]
    return x * gains[x[0].argmax()]


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
