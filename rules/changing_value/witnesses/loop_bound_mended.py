import torch


def refine(x):
    return x.sin()


def main(device="cpu"):
    fast, x = torch.compile(refine), torch.ones(3, device=device)
    for rounds in range(2, 8):
        for _ in range(rounds):
            x = fast(x)
    return x
