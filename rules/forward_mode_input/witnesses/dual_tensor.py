"""A dual tensor is given to a compiled call."""

import torch
from torch.autograd import forward_ad


def main(device="cpu"):
    weight, x = torch.ones(3, device=device, requires_grad=True), torch.ones(3, device=device)

    def respond(x):
        return (x * weight).sin()

    with forward_ad.dual_level():
        out = torch.compile(respond)(forward_ad.make_dual(x, x))
        tangent = forward_ad.unpack_dual(out).tangent
    return tangent
