"""A hook uses a module or a container that it closes over."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net, seen = Net().to(device), {}

    def keep(module, inputs, output):
        seen["body"] = output.detach()

    net.body.register_forward_hook(keep)
    return torch.compile(net)(torch.ones(2, 3, device=device)), seen
