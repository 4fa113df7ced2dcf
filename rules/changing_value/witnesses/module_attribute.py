"""An integer attribute of a module is changed between calls."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x * self.epoch


def main(device="cpu"):
    net = Net()
    fast, results = torch.compile(net), []
    for epoch in range(2, 8):
        net.epoch = epoch
        results.append(fast(torch.ones(3, device=device)))
    return results
