"""A checkpointed function changes an object that outlives it."""

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def block(self, x):
        self.penalty = x.abs().mean()
        return x.sin()

    def forward(self, x):
        return checkpoint(self.block, x * 2, use_reentrant=False).sum()


def main(device="cpu"):
    net = Net()
    return torch.compile(net)(torch.ones(3, device=device, requires_grad=True)), net.penalty
