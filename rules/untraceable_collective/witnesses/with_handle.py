"""A collective is started with `async_op=True`."""

import os

import torch
import torch.distributed as dist


def step(x):
    total = x * 2
    work = dist.all_reduce(total, async_op=True)
    other = x.cos()
    work.wait()
    return total + other


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(torch.ones(3, device=device))
