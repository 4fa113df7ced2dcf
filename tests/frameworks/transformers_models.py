"""A loaded model is of its own class, under PEFT too, and `generate` calls only its `forward`."""

import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from transformers import GenerationMixin, PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput


class Config(PretrainedConfig):
    model_type = "tiny"


class Base(PreTrainedModel, GenerationMixin):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        self.table = nn.Embedding(4, 4)
        self.head = nn.Linear(4, 4)
        self.post_init()


class Adapted(Base):
    def forward(self, input_ids):
        h = self.head(self.table(input_ids))
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return h


class Generating(Base):
    def forward(self, input_ids, **options):
        h = self.head(self.table(input_ids))
        if h.sum() > 0:  # finds: tensor-condition
            h = h * 2
        return CausalLMOutput(logits=h)


class Wrapped(Base):
    def forward(self, input_ids, **options):
        h = self.head(self.table(input_ids))
        if h.sum() > 0:  # not compiled
            h = h * 2
        return CausalLMOutput(logits=h)


def main():
    ids = torch.ones(1, 2, dtype=torch.long)
    Base(Config()).save_pretrained("tiny")

    adapted = get_peft_model(Adapted.from_pretrained("tiny"), LoraConfig(target_modules=["head"]))
    torch.compile(adapted)(ids)

    model = Generating.from_pretrained("tiny")
    model.forward = torch.compile(model.forward)
    model.generate(ids, max_new_tokens=1, use_cache=False)

    wrapped = torch.compile(Wrapped._from_config(Config()))  # finds: unused-compile
    wrapped.generate(ids, max_new_tokens=1, use_cache=False)


main()
