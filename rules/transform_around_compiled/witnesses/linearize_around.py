"""`linearize` is around a compiled callable."""

import torch


def field(x):
    return x.sin() * 2


def main(device="cpu"):
    x = torch.ones(3, device=device)
    return torch.func.linearize(torch.compile(field), x)[1](x)
