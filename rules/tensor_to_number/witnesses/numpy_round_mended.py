"""`math` gives a Python number."""

import math

import torch


def step(x):
    return (x + 1) * round(math.sqrt(x.shape[1]))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
