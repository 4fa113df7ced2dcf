"""`torch._check_tensor_all` checks a tensor."""

import torch


def step(x):
    y = x * 2
    torch._check_tensor_all(y >= 0)
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
