"""`kl_divergence` searches a registry for the formula of its two distributions."""

import torch


def step(x):
    first, second = torch.distributions.Normal(x, 1.0), torch.distributions.Normal(x * 2, 1.0)
    return torch.distributions.kl_divergence(first, second)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
