import time

import torch


def step(x):
    return x + 1


def main(device="cpu"):
    start = time.perf_counter()
    return torch.compile(step)(torch.ones(3, device=device)), time.perf_counter() >= start
