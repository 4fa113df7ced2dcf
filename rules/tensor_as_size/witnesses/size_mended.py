import torch


def step(x):
    count = x.long().max()
    return (torch.arange(8, device=x.device) < count).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
