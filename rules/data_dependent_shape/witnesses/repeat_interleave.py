"""`repeat_interleave` is given a tensor of counts and no `output_size`."""

import torch


def step(x):
    return x[0].repeat_interleave(x[1].long()) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
