"""What a framework's program is compared with: `forward` is compiled, and its caller is not."""

import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        h = x + 1
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


def step(model, x):
    return model(x).sum().item()  # not compiled


step(torch.compile(Net()), torch.ones(4))
