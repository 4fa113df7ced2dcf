import torch
from jaxtyping import Float

Rows = Float[torch.Tensor, "rows width"]


def shift(x: Rows) -> Rows:
    return x + 1


def step(x):
    return shift(x.sin())


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
