"""`torch.combinations` selects its pairs with a mask."""

import torch


def step(x):
    return torch.combinations(x[0] + 1) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
