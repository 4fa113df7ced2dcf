"""A schema declares that a result shares the memory of an argument."""

import torch

library = torch.library.Library("witness", "DEF")
library.define("bump(Tensor(a!) x) -> Tensor(a!)")


@torch.library.impl(library, "bump", "CUDA")
@torch.library.impl(library, "bump", "CPU")
def bump(x):
    return x.add_(1)


@torch.library.impl(library, "bump", "Meta")
def bump_fake(x):
    return x


def step(x):
    y = x * 2
    torch.ops.witness.bump(y)
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
