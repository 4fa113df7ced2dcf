import torch

has_mps = torch.backends.mps.is_available()


def step(x):
    return (x + 1) * has_mps


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
