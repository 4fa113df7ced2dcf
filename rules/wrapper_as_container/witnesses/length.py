"""`len` is taken of the wrapper of a container."""

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.ReLU(), nn.Tanh())
    model = torch.compile(net)
    return model(torch.ones(3, device=device)), len(model)
