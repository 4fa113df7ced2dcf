import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return x + 1


def main(device="cpu"):
    model, x = torch.compile(Net()), torch.ones(3, device=device)
    return model(x) if model is not None else x
