import random

import torch


def scale(x, gain):
    return (x + 1) * gain


def main(device="cpu"):
    fast, x = torch.compile(scale), torch.ones(3, device=device)
    return [fast(x, torch.tensor(random.choice([1.0, 2.0, 3.0, 4.0]))) for _ in range(4)]
