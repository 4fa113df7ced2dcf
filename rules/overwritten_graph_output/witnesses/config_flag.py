"""The config flag `triton.cudagraphs` turns CUDA graphs on, without a mode."""

import torch
from torch._inductor import config

NEEDS_CUDA = True


def double(x):
    return x.sin() * 2


def main(device="cpu"):
    fast = torch.compile(double)
    with config.patch({"triton.cudagraphs": True}), torch.no_grad():
        first = fast(torch.ones(4, device=device))
        second = fast(torch.zeros(4, device=device))
        return first + second
