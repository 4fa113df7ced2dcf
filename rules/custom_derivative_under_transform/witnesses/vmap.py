"""An `autograd.Function` with its own `vmap` rule is applied under `vmap` in compiled code."""

import torch


class Double(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x * 1.0

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def vmap(info, in_dims, x):
        return x * 2, in_dims[0]


def rows(x):
    return torch.vmap(lambda row: Double.apply(row))(x)


def main(device="cpu"):
    x = torch.ones(2, 3, device=device)
    return torch.compile(lambda x: rows(x) + 1)(x)
