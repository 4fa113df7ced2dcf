import re

import torch

matches = bool(re.match("a+", "aab"))


def step(x):
    return (x + 1) * matches


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
