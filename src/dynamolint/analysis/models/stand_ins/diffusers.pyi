from collections import OrderedDict

class FrozenDict(OrderedDict):
    def __setattr__(self, name, value): ...

class ConfigMixin:
    @property
    def config(self):
        return FrozenDict(self._internal_dict)
    def register_to_config(self, **settings):
        self._internal_dict = {**self._internal_dict, **settings}
