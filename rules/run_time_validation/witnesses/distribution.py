"""A distribution validates its arguments."""

import torch


def step(x):
    prior = torch.distributions.Normal(x.sin(), 2.0, validate_args=True)
    return prior.log_prob(x)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
