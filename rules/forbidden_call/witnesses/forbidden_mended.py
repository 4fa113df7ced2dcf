import torch
import torch._dynamo


@torch._dynamo.forbid_in_graph
def prepare(x):
    return x + 1


def step(x):
    return x * 2


def main(device="cpu"):
    return torch.compile(step)(prepare(torch.ones(3, device=device)))
