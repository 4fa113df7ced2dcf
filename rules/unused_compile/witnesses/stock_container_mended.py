import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device)
    net = torch.compile(net)
    return net(torch.ones(3, device=device))
