import torch
from net.model import Net, accumulate, strict, tagged, unused

net = torch.compile(Net(), backend="eager")
loop = torch.compile(accumulate, backend="eager")
tag = torch.compile(tagged, backend="eager")
never_called = torch.compile(unused, backend="eager")
for size in (2, 3):
    net(torch.ones(size))
loop(torch.ones(2))
for step in range(10):
    tag(torch.ones(2), f"step {step}")
torch.compile(strict, backend="eager", fullgraph=True)(torch.ones(2))
