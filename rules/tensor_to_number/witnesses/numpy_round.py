"""The built-in `round` is given a NumPy number."""

import numpy as np
import torch


def step(x):
    return (x + 1) * round(np.sqrt(x.shape[1]))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
