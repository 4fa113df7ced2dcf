"""A gradient hook is registered on a tensor that the compiled code made."""

import torch


def step(x):
    y = x * 2
    y.register_hook(lambda grad: grad * 3)
    return y.sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    torch.compile(step)(x).backward()
    return x.grad
