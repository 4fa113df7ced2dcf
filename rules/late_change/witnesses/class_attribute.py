"""An attribute of a class is changed after the first call."""

import torch


class Settings:
    temperature = 1.0


def soften(logits):
    return logits / Settings.temperature


def main(device="cpu"):
    fast, logits = torch.compile(soften), torch.ones(3, device=device)
    first = fast(logits)
    Settings.temperature = 0.25
    return first, fast(logits)
