import torch


def step(x):
    y = x * 2
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device, requires_grad=True))
