import torch


def step(x):
    options = {"gain": [2]}
    options = {name: list(values) for name, values in options.items()}
    return x * options["gain"][0]


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
