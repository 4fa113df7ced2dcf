import torch


def step(x):
    y = x * 2
    assert torch.isnan(y).logical_not().all()
    return y + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
