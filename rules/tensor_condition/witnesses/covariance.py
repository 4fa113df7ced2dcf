"""`torch.cov` and `torch.corrcoef` test their degrees of freedom."""

import torch


def step(x):
    centred = x - x.mean(1, keepdim=True)
    return torch.cov(centred)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
