import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.ReLU(), nn.Tanh())
    model, x = torch.compile(net), torch.ones(3, device=device)
    return model(x), net[0](x)
