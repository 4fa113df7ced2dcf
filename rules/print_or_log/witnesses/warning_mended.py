import warnings

import torch
import torch._dynamo


def step(x):
    y = x + 1
    if not torch._dynamo.is_compiling():
        warnings.warn("deprecated", stacklevel=1)
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
