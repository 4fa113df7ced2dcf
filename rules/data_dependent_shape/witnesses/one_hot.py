"""`one_hot` has to infer the number of classes."""

import torch
from torch import nn


def step(x):
    return nn.functional.one_hot(x.long()) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
