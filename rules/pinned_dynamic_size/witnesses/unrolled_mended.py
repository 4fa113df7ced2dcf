import torch
import torch._dynamo


def add_rows(x):
    return x.sum(0)


def main(device="cpu"):
    x = torch.ones(5, 3, device=device)
    torch._dynamo.mark_dynamic(x, 0)
    return torch.compile(add_rows)(x)
