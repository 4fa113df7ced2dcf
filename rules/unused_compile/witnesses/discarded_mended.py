import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    net = Net()
    net = torch.compile(net)
    return net(torch.ones(3, device=device))
