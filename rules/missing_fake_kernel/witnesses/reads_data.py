"""The kernel that gets fake tensors hands them to NumPy."""

import torch


@torch.library.custom_op("witness::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(x.cpu().numpy() * 2).to(x.device)


@double.register_fake
def _(x):
    return torch.from_numpy(x.numpy() * 2)


def step(x):
    return double(x + 1)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
