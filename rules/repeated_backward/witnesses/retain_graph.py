"""A graph is retained after an earlier backward pass through the same function freed it."""

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 4), nn.LayerNorm(4), nn.Tanh(), nn.Linear(4, 3))
    model, x = torch.compile(net.to(device)), torch.ones(2, 3, device=device, requires_grad=True)
    model(x).sum().backward()
    y = model(x).sum()
    y.backward(retain_graph=True)
    y.backward()
    return x.grad
