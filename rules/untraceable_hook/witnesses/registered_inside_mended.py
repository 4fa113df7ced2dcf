import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        return self.body(x + 1) * 2


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
