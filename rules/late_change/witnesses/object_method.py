"""A method other than `forward` is replaced on an object after the first call."""

import torch
from torch import nn


class Net(nn.Module):
    def activate(self, x):
        return x.relu()

    def forward(self, x):
        return self.activate(x) + 1


def main(device="cpu"):
    net, x = Net(), torch.ones(3, device=device)
    fast = torch.compile(net)
    first = fast(x)
    net.activate = lambda x: x.tanh()
    return first, fast(x)
