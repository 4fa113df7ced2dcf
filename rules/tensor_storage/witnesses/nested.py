"""A nested tensor with the default layout is made."""

import torch


def step(x):
    return torch.nested.nested_tensor([x[0], x[1, :2]]).to_padded_tensor(0.0) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
