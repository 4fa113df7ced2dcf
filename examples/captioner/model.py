from layers import Pool
from torch import nn


class Captioner(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(8, 8)
        self.pool = Pool()
        self.head = nn.Linear(8, 2)

    def forward(self, frames, mask):
        hidden = self.encoder(frames).relu()
        return self.head(self.pool(hidden, mask))
