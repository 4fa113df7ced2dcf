"""Compiled code writes to a dict subclass that defines `__setattr__`."""

from collections import OrderedDict

import torch


class Batch(OrderedDict):
    def __setattr__(self, name, value):
        self[name] = value


def step(batch):
    batch.hidden = batch["tokens"] + 1
    return batch["hidden"] * 2


def main(device="cpu"):
    return torch.compile(step)(Batch(tokens=torch.ones(3, device=device)))
