"""Such a size is itself taken as a truth value."""

import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def total_gain(changes):
    gains = changes[changes > 0]
    if gains.numel():
        return gains.sum()
    return changes.new_zeros(())


def main(device="cpu"):
    return torch.compile(total_gain)(torch.arange(-2.0, 4.0, device=device))
