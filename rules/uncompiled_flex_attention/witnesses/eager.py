"""A script calls `flex_attention` outside compiled code."""

import torch
from torch.nn.attention.flex_attention import flex_attention


def attend(x):
    return flex_attention(x, x, x)


def main(device="cpu"):
    return attend(torch.ones(1, 1, 16, 16, device=device))
