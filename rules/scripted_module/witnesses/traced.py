"""A traced module is given to `torch.compile`."""

import torch
from torch import nn


def main(device="cpu"):
    x = torch.arange(6.0, device=device).reshape(2, 3)
    net = nn.Linear(3, 3).to(device)
    net = torch.jit.trace(net, x)
    return torch.compile(net)(x)
