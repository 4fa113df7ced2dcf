import torch
import torch._dynamo
from torch import nn


class Net(nn.Module):
    def activate(self, x):
        return x.relu()

    def forward(self, x):
        return self.activate(x) + 1


def main(device="cpu"):
    net, x = Net(), torch.ones(3, device=device)
    fast = torch.compile(net)
    first = fast(x)
    net.activate = lambda x: x.tanh()
    torch._dynamo.reset()
    return first, fast(x)
