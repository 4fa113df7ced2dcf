import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        gain = torch.ones(3, device=x.device)
        return (x + 1) * gain


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
