"""A collective of Python objects, or `monitored_barrier`, is called."""

import os

import torch
import torch.distributed as dist


def step(x):
    sizes = [None]
    dist.all_gather_object(sizes, len(x))
    return x / sum(sizes)


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(torch.ones(3, device=device))
