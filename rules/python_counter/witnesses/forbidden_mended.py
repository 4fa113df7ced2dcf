import torch
import torch._dynamo

calls = torch.zeros(())


def step(x):
    calls.add_(1)
    return x * calls


def main(device="cpu"):
    torch._dynamo.config.error_on_recompile = True
    compiled = torch.compile(step)
    return [compiled(torch.ones(3, device=device)) for _ in range(3)]
