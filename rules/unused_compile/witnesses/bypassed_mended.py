import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1

    def generate(self, x):
        return self(self(x))


def main(device="cpu"):
    net = Net()
    net.forward = torch.compile(net.forward)
    return net.generate(torch.ones(3, device=device))
