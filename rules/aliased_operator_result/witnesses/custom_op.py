"""A `custom_op` returns its argument, or a view of it."""

import torch


@torch.library.custom_op("witness::flat", mutates_args=())
def flat(x: torch.Tensor) -> torch.Tensor:
    return x.view(-1)


@flat.register_fake
def _(x):
    return x.new_empty(x.numel())


def step(x):
    return flat(x) if torch.compiler.is_compiling() else x.flatten()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
