import torch


def step(x, gains):
    for gain in gains:
        x = x.sin() * gain
    return x


def main(device="cpu"):
    gains = [2.0**power for power in range(3)]
    return torch.compile(step)(torch.ones(3, device=device), gains)
