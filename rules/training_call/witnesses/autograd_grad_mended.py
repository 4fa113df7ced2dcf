import torch


def step(x):
    return (x * x).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    return torch.autograd.grad(torch.compile(step)(x), x)[0] + 1
