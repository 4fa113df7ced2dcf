"""A method of a class is replaced after the first call."""

import torch
from torch import nn


class Gate(nn.Module):
    def forward(self, x):
        return x.relu()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = Gate()

    def forward(self, x):
        return self.gate(x) + 1


def main(device="cpu"):
    fast, x = torch.compile(Net()), torch.ones(3, device=device)
    first = fast(x)
    Gate.forward = lambda self, x: x.tanh()
    return first, fast(x)
