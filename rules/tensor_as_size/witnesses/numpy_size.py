"""A NumPy number is given as a size."""

import numpy as np
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.width = np.prod((1, 2))

    def forward(self, x):
        return (x + 1).view(-1, self.width) + 1


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
