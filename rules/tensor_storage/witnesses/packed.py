"""A padded sequence is packed."""

import torch
from torch import nn


def step(x):
    packed = nn.utils.rnn.pack_padded_sequence(x.unsqueeze(-1) + 1, [3, 2], batch_first=True)
    return packed.data.sum()


def main(device="cpu"):
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
