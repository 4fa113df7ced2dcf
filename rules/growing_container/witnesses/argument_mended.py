import torch


def total(stacked):
    return stacked.sum()


def main(device="cpu"):
    fast, parts, totals = torch.compile(total, dynamic=True), [], []
    for _ in range(6):
        parts.append(torch.ones(3, device=device))
        totals.append(fast(torch.stack(parts)))
    return totals
