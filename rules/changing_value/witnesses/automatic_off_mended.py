import torch
import torch._dynamo

torch._dynamo.config.automatic_dynamic_shapes = False


def double(x):
    return x * 2


def main(device="cpu"):
    fast = torch.compile(double, dynamic=True)
    return [fast(torch.ones(length, device=device)) for length in range(2, 8)]
