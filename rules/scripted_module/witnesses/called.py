"""Compiled code calls a TorchScript module."""

import torch
from torch import nn


def main(device="cpu"):
    x = torch.arange(6.0, device=device).reshape(2, 3)
    net = nn.Linear(3, 3).to(device)
    net = torch.jit.script(net)
    return torch.compile(lambda x: net(x.sin()) * 2)(x)
