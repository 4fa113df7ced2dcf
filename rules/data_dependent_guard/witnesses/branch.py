"""A size that a mask decided is tested."""

import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def total_gain(changes):
    gains = changes[changes > 0]
    if len(gains) == 0:
        return changes.new_zeros(())
    return gains.sum()


def main(device="cpu"):
    return torch.compile(total_gain)(torch.arange(-2.0, 4.0, device=device))
