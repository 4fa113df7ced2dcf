import torch


class Settings:
    temperature = 1.0


def soften(logits, temperature):
    return logits / temperature


def main(device="cpu"):
    fast, logits = torch.compile(soften), torch.ones(3, device=device)
    first = fast(logits, Settings.temperature)
    Settings.temperature = 0.25
    return first, fast(logits, Settings.temperature)
