"""An optimizer's `step` or `zero_grad` is called."""

import torch


def main(device="cpu"):
    weight = torch.ones(3, device=device, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    optimizer = torch.optim.SGD([weight], lr=0.1)

    def update(x):
        optimizer.step()
        return x * weight

    return torch.compile(update)(torch.ones(3, device=device))
