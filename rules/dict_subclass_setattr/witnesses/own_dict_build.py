"""Compiled code builds a class that sets `self.__dict__ = self`, and reads an attribute."""

import torch


class Bag(dict):
    def __init__(self, **fields):
        super().__init__(**fields)
        self.__dict__ = self


def step(x):
    return Bag(tokens=x + 1).tokens * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
