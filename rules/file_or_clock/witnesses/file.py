"""A file is opened."""

import os

import torch


def step(x):
    y = x + 1
    with open(os.devnull, "w") as log:
        log.write("step")
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
