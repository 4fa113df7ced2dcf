"""The constructor copies defaults out of the `__dict__` of its class."""

import torch


class Record(dict):
    def __init__(self):
        for key in self.__class__.__dict__:
            if not key.startswith("__"):
                setattr(self, key, getattr(self, key))

    def __setattr__(self, key, value):
        super().__setattr__(key, value)
        super().__setitem__(key, value)


def step(x):
    out = Record()
    out["color"] = x.sigmoid()
    return out["color"] + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
