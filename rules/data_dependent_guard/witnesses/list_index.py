"""A number from the data is an index into a list or a tuple."""

import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def choose(x, scores):
    return [x, -x][scores.argmax().item()]


def main(device="cpu"):
    return torch.compile(choose)(torch.ones(3, device=device), torch.arange(2, device=device))
