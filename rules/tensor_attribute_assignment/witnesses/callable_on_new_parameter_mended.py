import torch
import torch._dynamo
from torch import nn

# From 2.9 on, making the parameter would be a fault of its own.
if hasattr(torch._dynamo.config, "graph_break_on_nn_param_ctor"):
    torch._dynamo.config.graph_break_on_nn_param_ctor = False


def halve(value):
    return value / 2


def step(x):
    return halve(nn.Parameter(x + 1))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
