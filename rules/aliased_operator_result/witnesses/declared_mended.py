import torch

library = torch.library.Library("witness", "DEF")
library.define("bump(Tensor(a!) x) -> ()")


@torch.library.impl(library, "bump", "CUDA")
@torch.library.impl(library, "bump", "CPU")
def bump(x):
    x.add_(1)


@torch.library.impl(library, "bump", "Meta")
def bump_fake(x):
    return None


def step(x):
    y = x * 2
    torch.ops.witness.bump(y)
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
