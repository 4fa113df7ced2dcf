"""An object that holds a compiled function or method is pickled."""

import pickle

import torch
from torch import nn


def main(device="cpu"):
    model = nn.Sequential(nn.Linear(3, 3), nn.Tanh()).to(device)
    model.forward = torch.compile(model.forward)
    saved = pickle.dumps(model)
    return model(torch.ones(3, device=device)), bool(saved)
