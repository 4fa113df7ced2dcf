"""An array is drawn from `numpy.random`, and comes from torch's stream instead."""

import numpy as np
import torch


def jitter(x):
    return x + torch.from_numpy(np.random.random(4)).to(x.device)


def main(device="cpu"):
    np.random.seed(7)
    return torch.compile(jitter)(torch.zeros(4, device=device))
