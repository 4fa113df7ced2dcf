"""A stock transformer compares its mask with the causal one."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(3, 1, 4, dropout=0.0)
        self.encoder = nn.TransformerEncoder(layer, 1)

    def forward(self, x):
        mask = torch.zeros(2, 2, device=x.device)
        return self.encoder(x + 1, mask=mask)


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
