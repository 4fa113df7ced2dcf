import torch


def scale(x, index):
    return x * index


def main(device="cpu"):
    fast = torch.compile(scale, dynamic=False)
    return [fast(torch.ones(3, device=device), torch.tensor(index)) for index in range(2, 8)]
