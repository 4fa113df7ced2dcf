"""A NumPy number bounds a slice."""

import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.width = np.prod((1, 2))

    def forward(self, x):
        return x[:, : self.width] + 1


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
