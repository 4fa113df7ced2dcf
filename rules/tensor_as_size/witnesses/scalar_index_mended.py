import torch


def step(x):
    return x[:, x[0].argmax(0, keepdim=True)].squeeze(1) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
