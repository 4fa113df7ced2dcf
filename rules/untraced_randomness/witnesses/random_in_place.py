"""`Tensor.random_` is called."""

import torch


def step(x):
    return torch.empty_like(x).random_(0, 1) + x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
