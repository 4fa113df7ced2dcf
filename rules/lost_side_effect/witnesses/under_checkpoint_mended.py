import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def block(self, x):
        return x.sin(), x.abs().mean()

    def forward(self, x):
        y, self.penalty = checkpoint(self.block, x * 2, use_reentrant=False)
        return y.sum()


def main(device="cpu"):
    net = Net()
    return torch.compile(net)(torch.ones(3, device=device, requires_grad=True)), net.penalty
