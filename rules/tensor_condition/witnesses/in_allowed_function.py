"""A function under `allow_in_graph` or `nonstrict_trace` branches on a tensor."""

import torch
import torch._dynamo


@torch._dynamo.allow_in_graph
def clip(x):
    if x.max() > 1:
        return x / x.max()
    return x


def step(x):
    return clip(x + 1) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
