"""Compiled code reads an attribute through `__getattr__ = dict.__getitem__`."""

import torch


class Bag(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__


def step(bag):
    return bag.tokens * 2


def main(device="cpu"):
    return torch.compile(step)(Bag(tokens=torch.ones(3, device=device)))
