"""A Trainer compiles its model under any of three arguments, and never its own steps."""

import torch
from torch import nn
from transformers import HfArgumentParser, Trainer, TrainingArguments

DATA = [{"x": torch.ones(4)}] * 2
SETTINGS = {"output_dir": "out", "max_steps": 1, "use_cpu": True, "report_to": []}


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)


class Switched(Base):
    def forward(self, x):
        h = self.linear(x)
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return {"loss": h.sum()}


class Parsed(Base):
    def forward(self, x):
        h = self.linear(x)
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return {"loss": h.sum()}


class Plain(Base):
    def forward(self, x):
        h = self.linear(x)
        if h.sum() > 0:  # not compiled
            h = h * 2
        return {"loss": h.sum()}


class Logging(Trainer):
    def compute_loss(self, model, inputs, **options):
        loss = model(**inputs)["loss"]
        print(loss.item())  # not compiled
        return loss


class Bypassing(Trainer):
    def compute_loss(self, model, inputs, **options):
        return self.model(**inputs)["loss"]


def main():
    late = TrainingArguments(**SETTINGS)
    late.torch_compile = True
    Trainer(Plain(), late, train_dataset=DATA).train()

    switched = TrainingArguments(torch_compile=True, **SETTINGS)
    Bypassing(Plain(), switched, train_dataset=DATA).train()
    Logging(model_init=lambda: Switched(), args=switched, train_dataset=DATA).train()

    parser = HfArgumentParser(TrainingArguments)
    (parsed,) = parser.parse_dict({"torch_compile_mode": "default", **SETTINGS})
    Trainer(Parsed(), parsed, train_dataset=DATA).train()


main()
