import torch
from torch import nn


def step(x):
    scores = x.view(3, 1, 2).log_softmax(-1)
    return scores


def main(device="cpu"):
    scores = torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3))
    return nn.functional.ctc_loss(scores, torch.ones(1, 1, device=device).long(), [2], [1])
