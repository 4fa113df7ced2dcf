"""Compiled code sets an attribute through `__setattr__ = dict.__setitem__`."""

import torch


class Bag(dict):
    __setattr__ = dict.__setitem__


def step(bag):
    bag.hidden = bag["tokens"] + 1
    return bag["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)(Bag(tokens=torch.ones(3, device=device)))
