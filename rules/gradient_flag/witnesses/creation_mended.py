import torch


def step(x):
    return x + 1 + torch.zeros(3, device=x.device)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
