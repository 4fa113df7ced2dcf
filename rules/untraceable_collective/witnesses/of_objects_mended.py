import os

import torch
import torch.distributed as dist


def step(x, total):
    return x / total


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    sizes = [None]
    dist.all_gather_object(sizes, 3)
    return torch.compile(step)(torch.ones(3, device=device), sum(sizes))
