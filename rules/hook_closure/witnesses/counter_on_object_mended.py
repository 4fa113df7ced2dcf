import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(3, 3)
        self.calls = 0

    def forward(self, x):
        return self.body(x).relu()


def main(device="cpu"):
    net = Net().to(device)
    fast = torch.compile(net)
    for _ in range(6):
        fast(torch.ones(2, 3, device=device))
        net.calls += 1
    return net.calls
