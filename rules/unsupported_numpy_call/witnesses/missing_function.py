"""A NumPy function that Dynamo has no version of is called."""

import numpy as np
import torch


def step(x):
    y = x[0] + 1
    return torch.from_numpy(np.interp(y.cpu().numpy(), [0, 9], [0, 1])) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
