import torch


def shift(x):
    return x + 1


def main(device="cpu"):
    fast = torch.compile(shift, dynamic=True)
    return [fast(torch.ones(length, device=device)) for length in range(2, 8)]
