import torch
from torch import nn


def build():
    return nn.Sequential(nn.Linear(3, 3), nn.ReLU())


def main(device="cpu"):
    net = build().to(device)
    model = torch.compile(net)
    net.load_state_dict(build().state_dict())
    return model(torch.ones(3, device=device))
