import threading

import torch

lock = threading.Lock()


def step(x):
    return (x + 1) * 2


def main(device="cpu"):
    with lock:
        return torch.compile(step)(torch.ones(3, device=device))
