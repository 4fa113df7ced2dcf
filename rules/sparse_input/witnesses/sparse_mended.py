import torch


def step(x, neighbours):
    return (neighbours @ x.sin()).tanh()


def main(device="cpu"):
    neighbours = torch.ones(2, 2, device=device).tril()
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3), neighbours)
