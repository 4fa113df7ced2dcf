"""An inner function is decorated with `torch.compile` and its options."""

import torch


def step(x):
    @torch.compile(dynamic=False)
    def activate(y):
        return y.sin() + 1

    return activate(x * 2)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
