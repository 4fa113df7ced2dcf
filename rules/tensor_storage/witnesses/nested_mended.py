import torch
from torch import nn


def step(x):
    return torch.stack([x[0], nn.functional.pad(x[1, :2], (0, 1))]) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
