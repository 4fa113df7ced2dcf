"""A list or a dict of plain values is deep-copied."""

import copy

import torch


def step(x):
    options = {"gain": [2]}
    options = copy.deepcopy(options)
    return x * options["gain"][0]


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
