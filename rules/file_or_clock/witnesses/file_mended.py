import os

import torch


def step(x):
    y = x + 1
    return y * 2


def main(device="cpu"):
    with open(os.devnull, "w") as log:
        log.write("step")
    return torch.compile(step)(torch.ones(3, device=device))
