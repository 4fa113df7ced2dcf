"""An `assert` on a tensor uses `not`."""

import torch


def step(x):
    y = x * 2
    assert not torch.isnan(y).any()
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
