import torch
import torch._dynamo

torch._dynamo.config.capture_dynamic_output_shape_ops = True
torch._dynamo.config.capture_scalar_outputs = True


def choose(x, scores):
    return torch.stack([x, -x])[scores.argmax()[None]][0]


def main(device="cpu"):
    return torch.compile(choose)(torch.ones(3, device=device), torch.arange(2, device=device))
