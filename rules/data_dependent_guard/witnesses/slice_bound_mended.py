import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def trim(x, lengths):
    longest = lengths.max().item()
    torch._check(longest >= 0)
    torch._check(longest <= x.size(0))
    return x[:longest].sum()


def main(device="cpu"):
    return torch.compile(trim)(torch.ones(6, device=device), torch.arange(4, device=device))
