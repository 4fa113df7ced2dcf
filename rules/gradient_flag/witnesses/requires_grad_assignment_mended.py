import torch


def step(x):
    y = x + 1
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device, requires_grad=True))
