import torch


def step(x):
    centred = x - x.mean(1, keepdim=True)
    return centred @ centred.T / 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
