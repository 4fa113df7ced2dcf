import torch


def potential(x):
    return (x**3).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    (slope,) = torch.autograd.grad(potential(x), x, create_graph=True)
    slope.pow(2).sum().backward()
    return x.grad, torch.compile(potential)(x)
