import os

import torch
import torch.distributed as dist


def step(x):
    return x * 2 + 1


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    x = torch.ones(3, device=device)
    dist.broadcast(x, src=0)
    return torch.compile(step)(x)
