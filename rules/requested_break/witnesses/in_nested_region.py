"""The break is in a nested compile region."""

import torch
import torch._dynamo


@torch.compiler.nested_compile_region
def block(x):
    torch._dynamo.graph_break()
    return x * 2


def step(x):
    return block(block(x + 1))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
