import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(3, 3)

    def forward(self, x):
        state = None
        for row in x * 2:
            state = self.cell(row, state)
        return state[0] + 1


def main(device="cpu"):
    return torch.compile(Net().to(device))(torch.ones(2, 3, device=device))
