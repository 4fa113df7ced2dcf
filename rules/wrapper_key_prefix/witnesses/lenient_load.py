"""With `strict=False`, no key matches and nothing is loaded."""

import torch
from torch import nn


def build():
    return nn.Sequential(nn.Linear(3, 3), nn.ReLU())


def main(device="cpu"):
    net = build().to(device)
    model = torch.compile(net)
    model.load_state_dict(build().state_dict(), strict=False)
    return model(torch.ones(3, device=device)), net[0].weight
