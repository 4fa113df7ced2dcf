"""One of two views with different dtypes is changed in place."""

import torch


def step(numbers, bits):
    numbers.mul_(2)
    return bits & 255


def main(device="cpu"):
    numbers = torch.ones(4, device=device)
    return torch.compile(step)(numbers, numbers.view(torch.int32))
