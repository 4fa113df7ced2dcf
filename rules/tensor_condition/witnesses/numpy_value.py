"""A NumPy value decides a branch."""

import numpy as np
import torch


def step(x):
    y = x * 2
    if np.prod(y.shape) > 2:
        return y + 1
    return y - 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
