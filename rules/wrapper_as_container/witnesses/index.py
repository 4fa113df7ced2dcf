"""The wrapper is indexed or iterated over."""

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.ReLU(), nn.Tanh())
    model, x = torch.compile(net), torch.ones(3, device=device)
    return model(x), model[0](x)
