"""A module whose method was replaced by a compiled one is deep-copied."""

import copy

import torch
from torch import nn


def main(device="cpu"):
    model, x = nn.Sequential(nn.Linear(3, 3), nn.Tanh()).to(device), torch.ones(3, device=device)
    model.forward = torch.compile(model.forward)
    teacher = copy.deepcopy(model)
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(1.0)
        return model(x), teacher(x)
