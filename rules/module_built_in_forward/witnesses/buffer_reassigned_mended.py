import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = nn.Buffer(torch.ones(3))

    def forward(self, x):
        self.total.add_(x[0])
        return x * self.total


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
