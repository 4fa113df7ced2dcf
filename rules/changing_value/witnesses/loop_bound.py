"""An integer that differs from call to call bounds a loop or picks from a list."""

import torch


def refine(x, rounds):
    for _ in range(rounds):
        x = x.sin()
    return x


def main(device="cpu"):
    fast, x = torch.compile(refine), torch.ones(3, device=device)
    for rounds in range(2, 8):
        x = fast(x, rounds)
    return x
