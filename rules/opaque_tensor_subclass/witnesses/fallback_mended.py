import torch
from torch import nn


class Tagged(nn.Parameter):
    @property
    def gain(self):
        return 3.0


def step(x, weight):
    return x * weight * weight.gain


def main(device="cpu"):
    weight = Tagged(torch.ones(3, device=device))
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3), weight)
