"""A layer with weights is built."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return nn.Linear(3, 3, device=x.device)(x + 1) * 0


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
