"""`prepare` compiles a whole model or its regions, and `unwrap_model` leaves the wrapper on."""

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import TorchDynamoPlugin
from torch import nn


class Whole(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        h = self.linear(x)
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


class Block(nn.Module):
    def forward(self, x):
        h = x + 1
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x * x.sum().item()  # not compiled


def main():
    x = torch.ones(4)
    accelerator = Accelerator(cpu=True, dynamo_backend="eager")
    model = Whole()
    model, _ = accelerator.prepare(model, torch.optim.SGD(model.parameters()))
    accelerator.backward(model(x).sum())
    assert accelerator.unwrap_model(model) is model
    Whole().load_state_dict(accelerator.unwrap_model(model, keep_torch_compile=False).state_dict())
    assert "_orig_mod.linear.bias" in list(accelerator.get_state_dict(model))

    AcceleratorState._reset_state(reset_partial_state=True)
    plugin = TorchDynamoPlugin(backend="eager", use_regional_compilation=True)
    Accelerator(cpu=True, dynamo_plugin=plugin).prepare(Stack())(x)


main()
