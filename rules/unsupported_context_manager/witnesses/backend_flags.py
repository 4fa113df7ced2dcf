"""`torch.backends.cudnn.flags` or `torch.backends.cuda.sdp_kernel` is entered."""

import torch


def step(x):
    y = x + 1
    with torch.backends.cudnn.flags(enabled=False):
        return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
