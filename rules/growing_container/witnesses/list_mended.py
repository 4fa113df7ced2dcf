import torch

history = []


def step(x):
    return x + 1, x.mean()


def main(device="cpu"):
    fast = torch.compile(step)
    for _ in range(6):
        history.append(fast(torch.ones(3, device=device))[1])
    return history
