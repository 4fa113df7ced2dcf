"""An optional package is imported in a `try`, and is missing."""

import torch


def step(x):
    try:
        from absent_kernels import gelu
    except ImportError:
        gelu = torch.nn.functional.gelu
    return gelu(x) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
