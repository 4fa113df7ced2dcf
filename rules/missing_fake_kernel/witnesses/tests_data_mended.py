import torch


@torch.library.custom_op("witness::root", mutates_args=())
def root(x: torch.Tensor) -> torch.Tensor:
    return x.sqrt()


@root.register_fake
def _(x):
    return torch.empty_like(x)


def step(x):
    return root(x + 1)


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
