"""A module hook is registered in compiled code."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        handle = self.body.register_forward_hook(lambda module, inputs, output: output * 2)
        y = self.body(x + 1)
        handle.remove()
        return y


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
