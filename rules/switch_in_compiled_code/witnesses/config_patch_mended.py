import torch
import torch._dynamo


def step(x):
    return x.sin() + 1


def main(device="cpu"):
    with torch._dynamo.config.patch(verbose=False):
        return torch.compile(step)(torch.ones(3, device=device))
