import torch

NEEDS_CUDA = True


def step(x):
    return x.sin() * 2 + 1


def main(device="cpu"):
    fast = torch.compile(step, mode="reduce-overhead")
    return [fast(torch.ones(4, device=device)).clone() for _ in range(3)]
