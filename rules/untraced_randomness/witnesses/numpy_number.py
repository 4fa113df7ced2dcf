"""A single number is drawn from `numpy.random`."""

import numpy as np
import torch


def step(x):
    return (x + 1) * (np.random.rand() * 0)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
