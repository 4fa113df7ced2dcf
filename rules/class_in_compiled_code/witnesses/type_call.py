"""`type` is called with three arguments."""

import torch


def step(x):
    return (x + 1) * type("Box", (), {"gain": 2}).gain


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
