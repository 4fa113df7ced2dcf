import torch


def update(weight, grad, rate):
    return weight - grad * rate


def main(device="cpu"):
    fast, weight = torch.compile(update), torch.ones(4, device=device)
    for step in range(1, 7):
        weight = fast(weight, 2 * weight, torch.tensor(0.9**step))
    return weight
