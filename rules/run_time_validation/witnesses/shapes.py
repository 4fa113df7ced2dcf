"""A type checker enforces jaxtyping's annotations."""

import torch
from beartype import beartype
from jaxtyping import Float, jaxtyped

Rows = Float[torch.Tensor, "rows width"]


@jaxtyped(typechecker=beartype)
def shift(x: Rows) -> Rows:
    return x + 1


def step(x):
    return shift(x.sin())


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
