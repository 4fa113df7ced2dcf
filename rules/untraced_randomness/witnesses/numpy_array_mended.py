import numpy as np
import torch


def jitter(x, noise):
    return x + noise.to(x.device)


def main(device="cpu"):
    np.random.seed(7)
    return torch.compile(jitter)(
        torch.zeros(4, device=device), torch.from_numpy(np.random.random(4))
    )
