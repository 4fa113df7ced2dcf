"""A float that differs from call to call is an option of an operator, such as `alpha`."""

import torch


def update(weight, grad, rate):
    return weight.add(grad, alpha=-rate)


def main(device="cpu"):
    fast, weight = torch.compile(update), torch.ones(4, device=device)
    for step in range(1, 7):
        weight = fast(weight, 2 * weight, 0.9**step)
    return weight
