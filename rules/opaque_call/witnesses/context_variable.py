"""A `ContextVar` is read or set."""

from contextvars import ContextVar

import torch

gain = ContextVar("gain", default=2)


def step(x):
    return (x + 1) * gain.get()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
