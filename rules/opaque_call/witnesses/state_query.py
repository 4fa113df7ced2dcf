"""`torch.is_inference_mode_enabled` is asked."""

import torch


def step(x):
    return (x + 1) * torch.is_inference_mode_enabled()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
