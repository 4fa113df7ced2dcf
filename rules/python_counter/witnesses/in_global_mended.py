import torch

steps = torch.zeros(())


def step(x):
    steps.add_(1)
    return x * steps


def main(device="cpu"):
    fast = torch.compile(step)
    return [fast(torch.ones(3, device=device)) for _ in range(6)]
