"""A lock is held."""

import threading

import torch

lock = threading.Lock()


def step(x):
    y = x + 1
    with lock:
        return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
