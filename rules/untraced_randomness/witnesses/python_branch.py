"""A draw from `random` decides a branch."""

import random

import torch


def step(x):
    y = x * 2
    if random.random() < 2:
        return y + 1
    return y


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
