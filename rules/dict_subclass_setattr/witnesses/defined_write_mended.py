import torch


def step(batch):
    batch["hidden"] = batch["tokens"] + 1
    return batch["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)({"tokens": torch.ones(3, device=device)})
