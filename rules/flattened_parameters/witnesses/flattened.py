"""A module under `FullyShardedDataParallel` without `use_orig_params=True` is compiled."""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import FullyShardedDataParallel


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 3)

    def forward(self, x):
        return self.layer(x * 2).relu()


def main(device="cpu"):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    model = torch.compile(Net())
    model = FullyShardedDataParallel(model, device_id=torch.device(device))
    return model(torch.ones(2, 3, device=device))
