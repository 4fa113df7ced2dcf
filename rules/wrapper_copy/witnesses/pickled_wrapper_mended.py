import pickle

import torch
from torch import nn


def main(device="cpu"):
    net = nn.Sequential(nn.Linear(3, 3), nn.Tanh()).to(device)
    model = torch.compile(net)
    saved = pickle.dumps(net)
    return model(torch.ones(3, device=device)), bool(saved)
