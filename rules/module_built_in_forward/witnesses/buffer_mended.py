import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Buffer(torch.ones(3))

    def forward(self, x):
        self.scale.copy_(x[0] * 2)
        return x * self.scale


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
