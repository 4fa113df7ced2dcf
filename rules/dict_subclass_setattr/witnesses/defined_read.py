"""Compiled code reads a dict subclass that defines `__setattr__`."""

from collections import OrderedDict

import torch
from torch import nn


class Settings(OrderedDict):
    def __setattr__(self, name, value):
        raise TypeError("settings are read-only")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.settings = Settings(gain=2)

    def forward(self, x):
        return x * self.settings["gain"]


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
