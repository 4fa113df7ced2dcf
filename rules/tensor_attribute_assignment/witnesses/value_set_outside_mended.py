import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(3))
        self.scale = 0.5

    def forward(self, x):
        return x * self.gain * self.scale


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
