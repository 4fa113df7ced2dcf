from collections import OrderedDict

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 3)
        self.second = nn.Linear(3, 3)

    def forward(self, x):
        x = self.first(x).relu()
        return self.second(x).relu()


def summarise(model, x):
    table, handles = OrderedDict(), []

    def record(module, inputs, output):
        kind = str(module.__class__).split(".")[-1].split("'")[0]
        key = f"{kind}-{len(table)}"
        table[key] = OrderedDict()
        table[key]["shape"] = list(output.size())
        if hasattr(module, "weight"):
            table[key]["weights"] = torch.prod(torch.LongTensor(list(module.weight.size())))

    def attach(layer):
        if not list(layer.children()):
            handles.append(layer.register_forward_hook(record))

    model.apply(attach)
    model(x)
    for handle in handles:
        handle.remove()
    return table


def main(device="cpu"):
    net, x = Net().to(device), torch.ones(2, 3, device=device)
    return summarise(net, x), torch.compile(net)(x)
