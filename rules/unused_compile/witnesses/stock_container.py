"""`.compile()` is called on a container of torch's own layers."""

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device)
    net.compile()
    return net(torch.ones(3, device=device))
