"""A `torch.device` is entered."""

import torch


def step(x):
    with torch.device(x.device):
        return x + torch.ones(3)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
