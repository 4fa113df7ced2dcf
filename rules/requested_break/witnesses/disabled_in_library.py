"""A library's code calls a function that it has put under `torch.compiler.disable`."""

import torch
import torch._dynamo

IS_LIBRARY = True


@torch._dynamo.disable
def double(x):
    return x * 2


def step(x):
    return double(x + 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
