"""An `autograd.Function` is applied under `torch.func.grad` in compiled code."""

import torch


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x * 1.0

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, grad):
        return -grad


def slope(x):
    return torch.func.grad(lambda x: Reverse.apply(x).pow(2).sum())(x)


def main(device="cpu"):
    x = torch.ones(3, device=device)
    return torch.compile(lambda x: slope(x).clamp(-5, 5))(x)
