"""`vmap`, `grad`, `jacrev`, `jvp`, `vjp` or `hessian` is around a compiled callable."""

import torch


def row(x):
    return x.sin() + x.sum(-1, keepdim=True)


def main(device="cpu"):
    return torch.vmap(torch.compile(row))(torch.ones(4, 3, device=device))
