import torch


def step(x):
    out = {"hidden": x + 1}
    out["logits"] = out["hidden"] * 2
    return out


def main(device="cpu"):
    out = torch.compile(step)(torch.ones(3, device=device))
    return out
