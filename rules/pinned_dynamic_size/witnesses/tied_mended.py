import torch
import torch._dynamo


def weigh(errors, weights):
    return (errors * weights).sum()


def main(device="cpu"):
    errors, weights = torch.ones(5, device=device), torch.ones(5, device=device)
    torch._dynamo.mark_dynamic(errors, 0)
    torch._dynamo.mark_dynamic(weights, 0)
    return torch.compile(weigh)(errors, weights)
