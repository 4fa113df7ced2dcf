import torch


def step(x):
    return (x * x).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    torch.compile(step)(x).backward()
    return x.grad
