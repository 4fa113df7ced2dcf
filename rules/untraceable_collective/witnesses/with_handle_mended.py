import os

import torch
import torch.distributed as dist


def step(x):
    total = x * 2
    dist.all_reduce(total)
    other = x.cos()
    return total + other


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(torch.ones(3, device=device))
