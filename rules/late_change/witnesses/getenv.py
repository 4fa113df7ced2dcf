"""A variable that is read with `os.getenv` is set after the first call."""

import os

import torch


def activate(x):
    return x.relu() if os.getenv("ACTIVATION", "relu") == "relu" else x.tanh()


def main(device="cpu"):
    fast, results = torch.compile(activate), []
    for kind in ("relu", "tanh"):
        os.environ["ACTIVATION"] = kind
        results.append(fast(torch.ones(3, device=device)))
    return results
