import torch


def step(x, noise):
    return x + 1 + noise.to(x.device)


def main(device="cpu"):
    generator = torch.Generator().manual_seed(1)
    return torch.compile(step)(torch.ones(3, device=device), torch.rand(3, generator=generator))
