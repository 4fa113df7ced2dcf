"""A hook adds a key to a table on each call."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net, table = Net().to(device), {}

    def record(module, inputs, output):
        table[f"layer-{len(table)}"] = list(output.size())

    net.body.register_forward_hook(record)
    fast = torch.compile(net)
    return [fast(torch.ones(2, 3, device=device)) for _ in range(6)], table
