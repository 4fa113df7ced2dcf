"""A `torch.Generator` is made or used."""

import torch


def step(x, generator):
    return x + 1 + torch.rand(3, generator=generator).to(x.device)


def main(device="cpu"):
    generator = torch.Generator().manual_seed(1)
    return torch.compile(step)(torch.ones(3, device=device), generator)
