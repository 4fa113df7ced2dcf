"""An input of the graph changes its shape in place."""

import torch


def step(x):
    x.unsqueeze_(0)
    return x * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
