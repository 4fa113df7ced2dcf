"""`reduce_scatter` is given a list of tensors."""

import os

import torch
import torch.distributed as dist


def step(x):
    part = torch.empty_like(x)
    dist.reduce_scatter(part, [x * 2])
    return part + 1


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(torch.ones(3, device=device))
