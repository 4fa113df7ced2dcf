"""A program without a fault. If it does not compile, then the machine is to blame."""

import random
import sys
from typing import Any

import torch


def main(device: str) -> dict[str, Any]:
    torch._dynamo.config.suppress_errors = False
    scale = random.SystemRandom().random()  # so that no cached kernel stands in for the compiler
    # Some witnesses hold tensors on the CPU whatever the device.
    for place in dict.fromkeys([device, "cpu"]):
        weight = torch.ones(3, 3, device=place, requires_grad=True)
        torch.compile(lambda x: (x @ x).cos() * scale)(weight).sum().backward()
    gpu = int(device.partition(":")[2] or 0)
    free = torch.cuda.mem_get_info(gpu)[0] if device.startswith("cuda") else None
    return {"free_gpu_bytes": free, "modules": list(sys.modules)}
