import torch


def step(x):
    y = x * 2
    y = 3 * y - 2 * y.detach()
    return y.sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    torch.compile(step)(x).backward()
    return x.grad
