"""A module under `DataParallel` is compiled. It takes two GPUs to show."""

import torch
from torch import nn

NEEDS_GPUS = 2


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device)
    net = nn.DataParallel(net)
    return torch.compile(net)(torch.ones(4, 3, device=device))
