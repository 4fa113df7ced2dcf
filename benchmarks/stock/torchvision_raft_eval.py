import torch
from torchvision.models.optical_flow import raft_small


def main():
    net = raft_small(
        weights=None,
    )
    model = torch.compile(net.eval())
    with torch.no_grad():
        return model(
            torch.rand(1, 3, 128, 128),
            torch.rand(1, 3, 128, 128),
            num_flow_updates=2,
        )
