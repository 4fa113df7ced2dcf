import torch


@torch.library.custom_op("witness::whole", mutates_args=())
def whole(x: torch.Tensor) -> torch.Tensor:
    return x.long()


@whole.register_fake
def _(x):
    return torch.empty_like(x, dtype=torch.int64)


def step(x):
    return whole(x) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
