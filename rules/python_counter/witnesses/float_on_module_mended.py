import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, x):
        self.temperature.mul_(0.9)
        return x * self.temperature


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
