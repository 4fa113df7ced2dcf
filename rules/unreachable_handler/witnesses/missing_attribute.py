"""An `except` clause waits for an attribute that a tensor lacks."""

import torch


def mean(x):
    try:
        length = x.length
    except AttributeError:
        length = x.shape[1]
    return x.sum(1) / length


def main(device="cpu"):
    return torch.compile(mean)(torch.ones(2, 5, device=device))
