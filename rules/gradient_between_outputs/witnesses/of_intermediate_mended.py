import torch


def score(features):
    return features.pow(2).sum()


def main(device="cpu"):
    x = torch.ones(3, device=device, requires_grad=True)
    features = x.sin()
    total = torch.compile(score)(features)
    return torch.autograd.grad(total, features)
