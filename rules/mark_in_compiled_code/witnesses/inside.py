"""Compiled code marks a dimension as dynamic."""

import torch
import torch._dynamo


def double(x):
    torch._dynamo.mark_dynamic(x, 0)
    return x * 2


def main(device="cpu"):
    x = torch.ones(4, device=device)
    return torch.compile(double)(x)
