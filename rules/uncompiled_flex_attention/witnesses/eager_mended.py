import torch
from torch.nn.attention.flex_attention import flex_attention


def attend(x):
    return flex_attention(x, x, x)


def main(device="cpu"):
    return torch.compile(attend)(torch.ones(1, 1, 16, 16, device=device))
