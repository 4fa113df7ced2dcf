"""An `autograd.Function` that defines `jvp` is applied."""

import torch


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * ctx.saved_tensors[0] * grad

    @staticmethod
    def jvp(ctx, tangent):
        return tangent


def step(x):
    return Square.apply(x + 1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device, requires_grad=True))
