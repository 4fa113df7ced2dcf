import torch


def finish(x, centre):
    if centre:
        x = x - x.mean()
    return x * 1


def main(device="cpu"):
    fast, x, results = torch.compile(finish), torch.arange(4.0, device=device), []
    for centre in (False, True):
        for reduction in ("sum", "max", "min"):
            results.append(getattr(fast(x, centre), reduction)())
            with torch.no_grad():
                results.append(getattr(fast(x, centre), reduction)())
    return results
