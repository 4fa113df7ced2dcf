"""The signature of the wrapper's class is read."""

import inspect

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x, labels=None):
        return x + 1


def main(device="cpu"):
    net = Net()
    model = torch.compile(net)
    accepted = inspect.signature(model.__class__.forward).parameters
    return model(torch.ones(3, device=device)), "labels" in accepted
