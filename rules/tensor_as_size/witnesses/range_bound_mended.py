import torch


def step(x):
    rounds = x.long().max()
    for index in range(8):
        x = torch.where(index < rounds, x + 1, x)
    return x


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
