import torch


@torch.library.custom_op("witness::flip", mutates_args=())
def flip(x: torch.Tensor) -> torch.Tensor:
    return (x * 2).t().contiguous()


@flip.register_fake
def _(x):
    return x.new_empty(x.shape[1], x.shape[0])


def step(x):
    return flip(x)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
