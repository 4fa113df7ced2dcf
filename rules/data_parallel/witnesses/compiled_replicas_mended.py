import torch
from torch import nn

NEEDS_CUDA = True


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device)
    return torch.compile(net)(torch.ones(4, 3, device=device))
