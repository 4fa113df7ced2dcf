"""A hook appends to a list that it closes over."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net, features = Net().to(device), []
    net.body.register_forward_hook(lambda module, inputs, output: features.append(output))
    fast = torch.compile(net)
    return [fast(torch.ones(2, 3, device=device)) for _ in range(6)], features
