import torch


def loss(x):
    return x.sin().sum() * x.max().detach()


def step(x):
    return torch.func.grad(loss)(x * 2) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
