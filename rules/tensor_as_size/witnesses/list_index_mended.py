import torch


def step(x):
    gains = torch.tensor([1.0, 2.0, 3.0], device=x.device)
    return x * gains[x[0].argmax(0, keepdim=True)]


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
