import torch
import torch._dynamo


@torch._dynamo.allow_in_graph
def clip(x):
    return torch.where(x.max() > 1, x / x.max(), x)


def step(x):
    return clip(x + 1) * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
