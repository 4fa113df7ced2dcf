import torch
from torch import nn


class Pool(nn.Module):
    """Averages the frames that a mask keeps."""

    def forward(self, hidden, mask):
        if not torch.isfinite(hidden).all():
            raise ValueError("the encoder has diverged")
        pooled = (hidden * mask[..., None]).sum(1)
        pooled.lengths = mask.sum(1)
        return pooled / pooled.lengths[:, None]
