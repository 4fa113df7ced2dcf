import torch

history = {}


def step(x, index):
    return x + 1, x.mean()


def main(device="cpu"):
    fast = torch.compile(step)
    for index in range(6):
        history[index] = fast(torch.ones(3, device=device), None)[1]
    return history
