import torch


def step(numbers):
    numbers.mul_(2)
    return numbers.view(torch.int32) & 255


def main(device="cpu"):
    numbers = torch.ones(4, device=device)
    return torch.compile(step)(numbers)
