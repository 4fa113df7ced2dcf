import torch


@torch.compile
def step(x):
    return x.sin() + 1


def states(x):
    for _ in range(2):
        x = step(x)
        yield x


def main(device="cpu"):
    return list(states(torch.ones(3, device=device)))
