import torch
import torch._dynamo
from torch.utils.checkpoint import checkpoint

torch._dynamo.config.skip_fwd_side_effects_in_bwd_under_checkpoint = True
runs = []


def block(x):
    return x.sin()


def step(x):
    return checkpoint(block, x * 2, use_reentrant=False).sum()


def main(device="cpu"):
    runs.clear()
    torch.compile(step)(torch.ones(3, device=device, requires_grad=True)).backward()
    runs.append("block")
    return runs
