"""A NumPy function returns as many elements as the data has."""

import numpy as np
import torch


def step(x):
    kept = np.arange(3) > 0
    return (x + 1) * len(np.nonzero(kept)[0])


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
