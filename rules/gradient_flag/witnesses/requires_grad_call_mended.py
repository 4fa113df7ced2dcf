import torch


def step(x):
    return (x + 1) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device).requires_grad_())
