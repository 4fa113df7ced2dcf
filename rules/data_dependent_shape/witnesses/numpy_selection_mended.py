import numpy as np
import torch


def step(x):
    kept = np.arange(3) > 0
    return (x + 1) * torch.as_tensor(np.sum(kept)).to(x.device)


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
