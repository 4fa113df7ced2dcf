"""Compiled code uses `functional_call` under a transform."""

import torch
from torch import nn


def main(device="cpu"):
    layer = nn.Linear(3, 3).to(device)
    weights = dict(layer.named_parameters())

    def row(x):
        return torch.func.functional_call(layer, weights, (x,))

    def step(x):
        return torch.vmap(row)(x * 2) + 1

    return torch.compile(step)(torch.ones(2, 3, device=device))
