"""One output of a compiled call is differentiated by another."""

import torch


def score(x):
    features = x.sin()
    return features, features.pow(2).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    features, total = torch.compile(score)(x)
    return torch.autograd.grad(total, features)
