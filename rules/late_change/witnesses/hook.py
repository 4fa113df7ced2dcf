"""A hook is added after the first call."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def double(module, inputs, output):
    return output.abs() * 2


def main(device="cpu"):
    net, x = Net().to(device), torch.ones(2, 3, device=device)
    fast = torch.compile(net)
    first = fast(x)
    net.body.register_forward_hook(double)
    return first, fast(x)
