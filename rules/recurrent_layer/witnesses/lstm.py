"""An `nn.RNN`, `nn.GRU` or `nn.LSTM` is called."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(3, 3)

    def forward(self, x):
        return self.rnn(x * 2)[0][-1] + 1


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
