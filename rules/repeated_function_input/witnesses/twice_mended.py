import torch


class Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx, first, second):
        return first + 2 * second

    @staticmethod
    def backward(ctx, grad):
        return grad, 2 * grad


def step(x):
    y = x.sin()
    return Blend.apply(y, y.view_as(y))


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device, requires_grad=True))
