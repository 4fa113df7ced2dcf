"""`compile_repeated_blocks` compiles the listed blocks with their processors, and nothing else."""

import torch
from diffusers import ModelMixin
from diffusers.models.attention_processor import Attention
from torch import nn


class Processor:
    def __call__(self, attn, hidden_states, encoder_hidden_states=None, attention_mask=None):
        query = attn.to_q(hidden_states)
        if query.sum() > 0:  # finds: tensor-condition
            query = query * 2
        return attn.to_out[0](query)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attn = Attention(4, heads=1, dim_head=4, processor=Processor())

    def forward(self, x):
        return x + self.attn(x)


class Net(ModelMixin):
    _repeated_blocks = ("Block",)

    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(Block(), Block())

    def forward(self, x):
        return self.blocks(x).sum().item()  # not compiled


model = Net()
model.compile_repeated_blocks()
model(torch.ones(1, 2, 4))
