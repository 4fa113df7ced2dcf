"""`ctc_loss` is given its lengths as tensors."""

import torch
from torch import nn


def step(x):
    scores = x.view(3, 1, 2).log_softmax(-1)
    lengths = x[0].long()
    return nn.functional.ctc_loss(scores, lengths[None, 1:2], lengths[2:], lengths[1:2])


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
