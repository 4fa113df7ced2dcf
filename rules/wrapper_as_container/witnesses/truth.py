"""The wrapper of a module without a length is tested for truth."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    model, x = torch.compile(Net()), torch.ones(3, device=device)
    return model(x) if model else x
