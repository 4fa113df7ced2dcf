"""Compiled code calls such a module under a transform."""

import functorch
import torch
from torch import nn


def main(device="cpu"):
    layer = nn.Linear(3, 3).to(device)
    stateless, weights = functorch.make_functional(layer)

    def step(x):
        return torch.vmap(stateless, in_dims=(None, 0))(weights, x * 2) + 1

    return torch.compile(step)(torch.ones(2, 3, device=device))
