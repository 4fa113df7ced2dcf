"""Fabric's `setup` keeps a module compiled, and hands on the attributes of one that is not."""

import torch
from lightning.fabric import Fabric
from torch import nn


class Whole(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        h = self.linear(x)
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


class Block(nn.Module):
    def forward(self, x):
        h = x + 1
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = Block()

    def forward(self, x):
        return self.block(x).sum().item()  # not compiled


def main(fabric, x):
    model = torch.compile(Whole())
    model, _ = fabric.setup(model, torch.optim.SGD(model.parameters()))
    loss = model(x).sum()
    fabric.backward(loss)
    print(loss.item())  # not compiled

    outer = fabric.setup_module(Outer())
    outer.block.compile()
    outer(x)


Fabric(accelerator="cpu", devices=1).launch(main, torch.ones(4))
