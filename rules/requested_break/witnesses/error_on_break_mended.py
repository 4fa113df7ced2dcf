import torch
import torch._dynamo


def step(x):
    with torch._dynamo.error_on_graph_break(True):
        y = x + 1
        return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device))
