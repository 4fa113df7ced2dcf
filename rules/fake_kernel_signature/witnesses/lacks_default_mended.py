import torch


@torch.library.custom_op("witness::scale", mutates_args=())
def scale(x: torch.Tensor, by: float = 2.0) -> torch.Tensor:
    return x * by


@scale.register_fake
def _(x, by=2.0):
    return torch.empty_like(x)


def step(x):
    return scale(x + 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
