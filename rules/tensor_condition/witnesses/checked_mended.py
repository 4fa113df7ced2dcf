import torch


def step(x):
    y = x * 2
    assert (y >= 0).all(), "negative input"
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
