"""The address of a tensor is used."""

import torch


def step(x):
    y = x + 1
    if y.data_ptr() == x.data_ptr():
        return x
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
