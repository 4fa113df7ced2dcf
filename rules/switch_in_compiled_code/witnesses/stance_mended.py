import torch


def step(x):
    return x.sin() + 1


def main(device="cpu"):
    with torch.compiler.set_stance("default"):
        return torch.compile(step)(torch.ones(3, device=device))
