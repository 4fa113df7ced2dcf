import torch
import torch._dynamo


def double(x):
    return x * 2


def main(device="cpu"):
    x = torch.ones(4, device=device)
    torch._dynamo.mark_dynamic(x, 0)
    return torch.compile(double)(x)
