"""A clock is read."""

import time

import torch


def step(x):
    start = time.perf_counter()
    return x + 1, time.perf_counter() >= start


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
