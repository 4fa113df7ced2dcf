"""A hook appends to a global list, or to one that a partial holds."""

import torch
from torch import nn

features = []


def keep(module, inputs, output):
    features.append(output)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net = Net().to(device)
    net.body.register_forward_hook(keep)
    fast = torch.compile(net)
    return [fast(torch.ones(2, 3, device=device)) for _ in range(6)], features
