"""An operator that takes a Python number there is given a tensor."""

import torch


def step(x):
    return torch.full_like(x, x.mean()) + x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
