from collections import OrderedDict

import torch

class FrozenDict(OrderedDict):
    def __setattr__(self, name, value): ...

class ConfigMixin:
    @property
    def config(self):
        return FrozenDict()

class ModelMixin(torch.nn.Module): ...
