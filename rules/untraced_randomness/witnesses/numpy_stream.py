"""NumPy draws an array under `use_numpy_random_stream`."""

import numpy as np
import torch
import torch._dynamo


def step(x):
    return x + torch.from_numpy(np.random.rand(3)).to(x)


def main(device="cpu"):
    torch._dynamo.config.use_numpy_random_stream = True
    np.random.seed(0)
    return torch.compile(step)(torch.ones(3, device=device))
