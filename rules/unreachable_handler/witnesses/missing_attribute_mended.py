import torch


def mean(x, length=None):
    if length is None:
        length = x.shape[1]
    return x.sum(1) / length


def main(device="cpu"):
    return torch.compile(mean)(torch.ones(2, 5, device=device))
