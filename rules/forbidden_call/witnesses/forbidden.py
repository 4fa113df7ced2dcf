"""Compiled code calls a function under `forbid_in_graph`, or `mark_static_address`."""

import torch
import torch._dynamo


@torch._dynamo.forbid_in_graph
def prepare(x):
    return x + 1


def step(x):
    return prepare(x) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
