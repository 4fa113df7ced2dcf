"""A hook returns early while compiling, so its work is never done."""

import torch
import torch._dynamo
from torch import nn


def main(device="cpu"):
    net, taps = nn.Sequential(nn.Linear(3, 3), nn.ReLU()).to(device), {}

    def tap(module, inputs, output):
        if torch._dynamo.is_compiling():
            return
        taps["projection"] = output

    net[0].register_forward_hook(tap)
    return torch.compile(lambda x: net(x) + 1)(torch.ones(3, device=device)), taps
