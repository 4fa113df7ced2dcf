"""Such a counter changes under `error_on_recompile` or `fail_on_recompile_limit_hit`."""

import torch
import torch._dynamo

calls = 0


def step(x):
    global calls
    calls += 1
    return x * calls


def main(device="cpu"):
    torch._dynamo.config.error_on_recompile = True
    compiled = torch.compile(step)
    return [compiled(torch.ones(3, device=device)) for _ in range(3)]
