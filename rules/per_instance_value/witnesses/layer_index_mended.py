import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, index):
        super().__init__()
        self.register_buffer("index", torch.tensor(index))

    def forward(self, x):
        return x.sin() / (self.index + 1)


def main(device="cpu"):
    x = torch.ones(3, device=device)
    for block in [torch.compile(Block(index).to(device)) for index in range(6)]:
        x = block(x)
    return x
