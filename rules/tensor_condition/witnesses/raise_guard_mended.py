import torch


def step(x):
    y = x * 2
    torch._assert_async(torch.isfinite(y).all(), "not finite")
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
