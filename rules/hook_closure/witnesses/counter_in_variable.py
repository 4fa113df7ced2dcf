"""A hook counts in a variable or a dict that it closes over."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net, counts = Net().to(device), {"calls": 0}

    def count(module, inputs, output):
        counts["calls"] += 1

    net.body.register_forward_hook(count)
    fast = torch.compile(net)
    for _ in range(6):
        fast(torch.ones(2, 3, device=device))
    return counts
