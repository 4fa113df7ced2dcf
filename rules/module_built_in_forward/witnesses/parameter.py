"""A parameter is made from a tensor that the compiled code computed."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        gain = nn.Parameter(torch.ones(3, device=x.device))
        return (x + 1) * gain


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
