import copy

import torch
from torch import nn


def main(device="cpu"):
    net, x = nn.Sequential(nn.Linear(3, 3), nn.Tanh()).to(device), torch.ones(3, device=device)
    model = torch.compile(net)
    first = model(x)
    best = torch.compile(copy.deepcopy(net))
    return first, best(x)
