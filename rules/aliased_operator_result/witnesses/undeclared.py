"""An operator that is defined by its schema does so without saying it."""

import torch

library = torch.library.Library("witness", "DEF")
library.define("same(Tensor x) -> Tensor")


@torch.library.impl(library, "same", "CUDA")
@torch.library.impl(library, "same", "CPU")
def same(x):
    return x


@torch.library.impl(library, "same", "Meta")
def same_fake(x):
    return torch.empty_like(x)


def step(x):
    y = x * 2
    z = torch.ops.witness.same(y)
    y.add_(1)
    return z + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
