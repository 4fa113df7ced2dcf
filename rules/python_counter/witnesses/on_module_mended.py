import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("steps", torch.zeros(()))

    def forward(self, x):
        self.steps.add_(1)
        return x * self.steps


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
