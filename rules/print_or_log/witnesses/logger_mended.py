import logging

import torch
import torch._dynamo

logger = logging.getLogger(__name__)


def step(x):
    y = x + 1
    if not torch._dynamo.is_compiling():
        logger.debug("step")
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
