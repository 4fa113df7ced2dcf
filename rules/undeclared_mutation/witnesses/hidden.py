"""A kernel writes into an argument that is not declared as changed."""

import torch


@torch.library.custom_op("witness::increment", mutates_args=())
def increment(x: torch.Tensor) -> None:
    x.add_(1)


@increment.register_fake
def _(x):
    return None


def step(x):
    y = x * 2
    increment(y)
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
