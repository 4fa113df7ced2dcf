"""A gradient taken through a compiled call is differentiated again."""

import torch


def potential(x):
    return (x**3).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    (slope,) = torch.autograd.grad(torch.compile(potential)(x), x, create_graph=True)
    slope.pow(2).sum().backward()
    return x.grad
