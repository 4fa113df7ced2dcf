"""Compiled code switches anomaly mode."""

import torch


def step(x):
    with torch.autograd.detect_anomaly():
        return (x.sin() * x).sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
