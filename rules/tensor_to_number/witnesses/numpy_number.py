"""`int()`, `float()`, `.item()` or `.tolist()` is applied to a NumPy value."""

import numpy as np
import torch


def step(x):
    return (x + 1) * int(np.prod(x.shape))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
