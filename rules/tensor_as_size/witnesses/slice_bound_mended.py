import torch


def step(x):
    width = x.long()[0].max()
    return (x * (torch.arange(3, device=x.device) < width)).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
