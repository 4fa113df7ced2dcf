import os

import torch
import torch.distributed as dist
from torch.distributed.nn.functional import all_reduce


def step(x):
    return x * 2 + 1


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    return torch.compile(step)(all_reduce(torch.ones(3, device=device)))
