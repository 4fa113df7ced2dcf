import torch


@torch.compiler.nested_compile_region
def block(x):
    return x * 2


def step(x):
    return block(block(x + 1))


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
