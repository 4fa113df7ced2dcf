import torch
from torch import nn


def main(device="cpu"):
    net, taps = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device), {}

    def tap(module, inputs, output):
        taps["projection"] = output

    net[0].register_forward_hook(tap)
    return torch.compile(lambda x: net(x) + 1)(torch.ones(3, device=device)), taps
