"""A function that is written in C, or that leads to one, is called."""

import zlib

import torch


def step(x):
    return (x + 1) * (zlib.crc32(b"gain") % 5)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
