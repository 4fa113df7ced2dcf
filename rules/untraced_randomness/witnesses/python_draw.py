"""A number is drawn from `random`."""

import random

import torch


def step(x):
    return x + random.random()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
