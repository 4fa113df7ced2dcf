"""The numbers are kept as Python ints."""

import numpy as np
import torch

ends = np.cumsum([1, 1]).tolist()


def step(x):
    return [x + 1, x + 2, x + 3][ends[1]] * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
