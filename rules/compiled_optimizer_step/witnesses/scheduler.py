"""A scheduler is made for an optimizer whose `step` was replaced by a compiled one."""

import torch
from torch import nn


def main(device="cpu"):
    model = nn.Sequential(nn.Linear(3, 1), nn.Tanh()).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    optimizer.step = torch.compile(optimizer.step)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=10)
    model(torch.ones(3, device=device)).sum().backward()
    optimizer.step()
    scheduler.step()
    return list(model.parameters())
