import torch


def step(x):
    out = {}
    out["color"] = x.sigmoid()
    return out["color"] + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
