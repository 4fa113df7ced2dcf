import torch
import torch._dynamo


class Settings:
    gain = 2.0


@torch._dynamo.allow_in_graph
def scale(x, gain):
    return x * gain


def step(x, settings):
    return scale(x + 1, settings.gain) + 1


def main(device="cpu"):
    return torch.compile(step)(torch.ones(3, device=device), Settings())
