import torch


def shift(x: torch.Tensor) -> torch.Tensor:
    return x + 1


def step(x):
    return shift(x.sin())


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
