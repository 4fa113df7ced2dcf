import torch


def energy(signal):
    return (signal**2).sum(0)


def main(device="cpu"):
    fast = torch.compile(energy, dynamic=True)
    return [fast(torch.ones(length, 9, device=device)) for length in range(2, 8)]
