"""A logger is called."""

import logging

import torch

logger = logging.getLogger(__name__)


def step(x):
    y = x + 1
    logger.debug("step")
    return y * 2


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
