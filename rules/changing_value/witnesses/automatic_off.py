"""A shape or a number differs from call to call, and `automatic_dynamic_shapes` is off."""

import torch
import torch._dynamo

torch._dynamo.config.automatic_dynamic_shapes = False


def double(x):
    return x * 2


def main(device="cpu"):
    fast = torch.compile(double)
    return [fast(torch.ones(length, device=device)) for length in range(2, 8)]
