import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.settings = {"gain": 2}

    def forward(self, x):
        return x * self.settings["gain"]


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
