"""The names of the wrapper's parameters are matched from their start."""

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device)
    model = torch.compile(net)
    first = [weight for name, weight in model.named_parameters() if name.startswith("0.")]
    return model(torch.ones(3, device=device)), len(first)
