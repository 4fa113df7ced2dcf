"""Each call is given a longer list."""

import torch


def total(parts):
    return torch.stack(parts).sum()


def main(device="cpu"):
    fast, parts, totals = torch.compile(total, dynamic=True), [], []
    for _ in range(6):
        parts.append(torch.ones(3, device=device))
        totals.append(fast(parts))
    return totals
