"""Flags and modes combine to more variants than the recompile limit."""

import torch


def finish(x, centre, reduction):
    if centre:
        x = x - x.mean()
    return getattr(x, reduction)()


def main(device="cpu"):
    fast, x, results = torch.compile(finish), torch.arange(4.0, device=device), []
    for centre in (False, True):
        for reduction in ("sum", "max", "min"):
            results.append(fast(x, centre, reduction))
            with torch.no_grad():
                results.append(fast(x, centre, reduction))
    return results
