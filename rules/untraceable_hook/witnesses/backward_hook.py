"""Compiled code calls a module that has a backward hook."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)
        self.body.register_full_backward_hook(lambda module, grad_in, grad_out: None)

    def forward(self, x):
        return self.body(x * 2).relu()


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device, requires_grad=True))
