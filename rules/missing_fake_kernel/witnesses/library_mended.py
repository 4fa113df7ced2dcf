import torch

library = torch.library.Library("witness", "DEF")
library.define("double(Tensor x) -> Tensor")


@torch.library.impl(library, "double", "CUDA")
@torch.library.impl(library, "double", "CPU")
def double(x):
    return x * 2


@torch.library.impl(library, "double", "Meta")
def double_fake(x):
    return torch.empty_like(x)


def step(x):
    return torch.ops.witness.double(x + 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
