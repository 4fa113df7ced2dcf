import torch

try:
    from absent_kernels import gelu
except ImportError:
    gelu = torch.nn.functional.gelu


def step(x):
    return gelu(x) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
