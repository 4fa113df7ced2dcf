import torch


def step(x):
    return (x[0] + 1)[torch.triu_indices(3, 3, 1, device=x.device).T] * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
