"""`functionalize` is around a compiled callable, or inside one."""

import torch


def row(x):
    return x.sin() + x.sum(-1, keepdim=True)


def main(device="cpu"):
    return torch.func.functionalize(torch.compile(row))(torch.ones(4, 3, device=device))
