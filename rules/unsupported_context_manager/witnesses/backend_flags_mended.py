import torch


def step(x):
    return (x + 1) * 2


def main(device="cpu"):
    with torch.backends.cudnn.flags(enabled=False):
        return torch.compile(step)(torch.ones(3, device=device))
