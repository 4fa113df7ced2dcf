import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def decay(x, waits):
    return x * 0.5 ** waits.max()


def main(device="cpu"):
    return torch.compile(decay)(torch.ones(3, device=device), torch.arange(4, device=device))
