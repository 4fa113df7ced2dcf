"""A tensor without dimensions is used as an index."""

import torch


def step(x):
    return x[:, x[0].argmax()] + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
