"""Compiled code builds, fills and returns a dict subclass that defines `__setattr__`."""

from collections import OrderedDict

import torch


class Output(OrderedDict):
    def __setattr__(self, name, value):
        super().__setitem__(name, value)
        super().__setattr__(name, value)


def step(x):
    out = Output()
    out.hidden = x + 1
    out.logits = out.hidden * 2
    return out


def main(device="cpu"):
    out = torch.compile(step)(torch.ones(3, device=device))
    return dict(out), out.logits
