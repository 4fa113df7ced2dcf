"""An attribute is read from a subclass that has `__getattr__`."""

import torch
from torch import nn


class Tagged(nn.Parameter):
    def __getattr__(self, name):
        if name != "gain":
            raise AttributeError(name)
        return 3.0


def step(x, weight):
    return x * weight * weight.gain


def main(device="cpu"):
    weight = Tagged(torch.ones(3, device=device))
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3), weight)
