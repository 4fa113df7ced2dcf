import torch


def step(bag):
    bag["hidden"] = bag["tokens"] + 1
    return bag["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)({"tokens": torch.ones(3, device=device)})
