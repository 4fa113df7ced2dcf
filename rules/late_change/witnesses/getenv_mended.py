import os

import torch


def activate(x, kind):
    return x.relu() if kind == "relu" else x.tanh()


def main(device="cpu"):
    fast, results = torch.compile(activate), []
    for kind in ("relu", "tanh"):
        os.environ["ACTIVATION"] = kind
        results.append(fast(torch.ones(3, device=device), os.getenv("ACTIVATION")))
    return results
