"""`move_to_end` reorders an `OrderedDict` that outlives the call."""

from collections import OrderedDict

import torch


def lookup(table, key, x):
    table.move_to_end(key)
    return x + table[key]


def main(device="cpu"):
    table = OrderedDict(sin=torch.zeros(2, device=device), cos=torch.ones(2, device=device))
    out = torch.compile(lookup)(table, "sin", torch.ones(2, device=device))
    return out, list(table)
