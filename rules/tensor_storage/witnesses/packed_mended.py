import torch


def step(x):
    lengths = torch.tensor([[3], [2]], device=x.device)
    return ((x + 1) * (torch.arange(3, device=x.device) < lengths)).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
