"""A `vmap` with `None` in `out_dims` is inside compiled code."""

import torch


def shift(origin, point):
    return origin, point - origin


def step(x):
    return torch.vmap(shift, in_dims=(None, 0), out_dims=(None, 0))(x[0], x)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
