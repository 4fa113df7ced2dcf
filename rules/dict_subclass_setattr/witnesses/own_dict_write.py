"""Compiled code sets an attribute of a class whose `__dict__` is itself, and reads the item."""

import torch


class Bag(dict):
    def __init__(self, **fields):
        super().__init__(**fields)
        self.__dict__ = self


def step(bag):
    bag.hidden = bag.tokens + 1
    return bag["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)(Bag(tokens=torch.ones(3, device=device)))
