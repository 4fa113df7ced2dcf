import torch
from vendorlib.model import rescale

from net.utils import clamp_large, scaled


class Net(torch.nn.Module):
    def forward(self, x):
        x = clamp_large(x.sin())
        return rescale(x.cos())


def accumulate(x):
    for _ in range(3):
        x = x + 1
        print("round")
    return x


def tagged(x, mode):
    return scaled(x.sin(), mode)


def strict(x):
    y = x.cos()
    if y.mean() > 0:
        return y
    return -y


def unused(x):
    return x.tolist()
