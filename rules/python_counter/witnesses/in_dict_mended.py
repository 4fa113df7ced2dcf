import torch

totals = {"steps": torch.zeros(())}


def step(x):
    totals["steps"].add_(1)
    return x + 1


def main(device="cpu"):
    fast = torch.compile(step)
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
