"""Compiled code builds such a class, or sets an item of it, and uses no attribute."""

import torch


class Bag(dict):
    __setattr__ = dict.__setitem__


def step(bag):
    bag["hidden"] = bag["tokens"] + 1
    return bag["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)(Bag(tokens=torch.ones(3, device=device)))
