"""A number that was taken from a tensor without a break decides a branch."""

import torch
import torch._dynamo

torch._dynamo.config.capture_scalar_outputs = True


def step(x):
    y = x * 2
    if y.max().item() > 2:
        return y + 1
    return y - 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
