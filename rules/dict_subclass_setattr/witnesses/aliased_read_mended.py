import torch


def step(bag):
    return bag["tokens"] * 2


def main(device="cpu"):
    return torch.compile(step)({"tokens": torch.ones(3, device=device)})
