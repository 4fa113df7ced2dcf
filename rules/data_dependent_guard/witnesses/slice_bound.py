"""A number from the data bounds a slice of a tensor, and nothing has checked it."""

import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def trim(x, lengths):
    longest = lengths.max().item()
    return x[:longest].sum()


def main(device="cpu"):
    return torch.compile(trim)(torch.ones(6, device=device), torch.arange(4, device=device))
