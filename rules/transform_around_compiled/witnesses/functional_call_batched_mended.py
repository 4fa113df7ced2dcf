import torch
from torch import nn


def main(device="cpu"):
    layer = nn.Linear(3, 3).to(device)

    def step(x):
        return layer(x * 2) + 1

    return torch.compile(step)(torch.ones(2, 3, device=device))
