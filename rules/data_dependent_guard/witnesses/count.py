"""A number from the data bounds a loop, or is the length of a Python sequence."""

import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def decay(x, waits):
    for _ in range(waits.max().item()):
        x = x * 0.5
    return x


def main(device="cpu"):
    return torch.compile(decay)(torch.ones(3, device=device), torch.arange(4, device=device))
