import torch
from torch import nn
from torch.nn.utils import parametrize


class Positive(nn.Module):
    def forward(self, weight):
        return weight.abs()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 3)
        parametrize.register_parametrization(self.head, "weight", Positive())

    def forward(self, x):
        return self.head(x + 1).relu()


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
