"""The wrapper's `state_dict` is loaded into a plain module."""

import torch
from torch import nn


def build():
    return nn.Sequential(nn.Linear(3, 3), nn.ReLU())


def main(device="cpu"):
    net, served = build().to(device), build().to(device)
    model = torch.compile(net)
    served.load_state_dict(model.state_dict())
    return model(torch.ones(3, device=device))
