"""`broadcast`, `reduce`, `gather`, `scatter`, `all_to_all`, `barrier` or the like is called."""

import os

import torch
import torch.distributed as dist


def step(x):
    shared = x * 2
    dist.broadcast(shared, src=0)
    return shared + 1


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(torch.ones(3, device=device))
