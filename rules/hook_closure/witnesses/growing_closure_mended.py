import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)

    def forward(self, x):
        hidden = self.body(x)
        return hidden.relu(), hidden


def main(device="cpu"):
    fast = torch.compile(Net().to(device))
    return [fast(torch.ones(2, 3, device=device)) for _ in range(6)]
