import torch
from torch import nn


class Router(nn.Module):
    """Sends each token to one of several experts."""

    def __init__(self, width: int = 8, experts: int = 4):
        super().__init__()
        self.gate = nn.Linear(width, experts)
        self.experts = nn.ModuleList(nn.Linear(width, width) for _ in range(experts))

    def forward(self, tokens):
        chosen = self.gate(tokens).argmax(-1)
        output = torch.zeros_like(tokens)
        for number, expert in enumerate(self.experts):
            (rows,) = torch.where(chosen == number)
            output = output.index_add(0, rows, expert(tokens[rows]))
        if output.isnan().any():
            raise RuntimeError("an expert has diverged")
        return output
