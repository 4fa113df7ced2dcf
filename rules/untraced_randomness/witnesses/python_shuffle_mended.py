import random

import torch


def mix(x, order):
    return x[order] * 2


def main(device="cpu"):
    fast, x = torch.compile(mix), torch.arange(6.0, device=device)
    return [fast(x, torch.tensor(random.sample(range(6), 6))) for _ in range(3)]
