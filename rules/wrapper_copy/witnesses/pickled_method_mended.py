import pickle

import torch
from torch import nn


def main(device="cpu"):
    model = nn.Sequential(nn.Linear(3, 3), nn.Tanh()).to(device)
    model.forward = torch.compile(model.forward)
    saved = pickle.dumps(model.state_dict())
    return model(torch.ones(3, device=device)), bool(saved)
