"""What code without source does. This package is the interpreter's `Models`.

Each file under `python/`, `torch/` and `frameworks/` registers its calls when it is imported.
"""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules

from dynamolint.analysis.models import frameworks, python, torch
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.named_calls import call, call_method
from dynamolint.analysis.models.names import is_modelled, is_starred, named
from dynamolint.analysis.models.torch.classes import (
    describe,
    generic,
    instance_of,
    is_instance,
    rules_out,
    tested_class,
)
from dynamolint.analysis.models.torch.environment import set_variable
from dynamolint.analysis.models.torch.forms import (
    attribute,
    binary,
    compare,
    item,
    note_write,
    unary,
    updated,
)
from dynamolint.analysis.models.torch.guesses import guess_parameter, guess_variable
from dynamolint.analysis.models.torch.object_calls import call_object, intercept, relevance
from dynamolint.analysis.models.torch.objects import (
    dict_under,
    enter,
    iterate,
    note_read,
    set_attribute,
    set_item,
)
from dynamolint.analysis.models.torch.operators import test_membership

__all__ = [
    "attribute",
    "binary",
    "call",
    "call_method",
    "call_object",
    "compare",
    "describe",
    "dict_under",
    "enter",
    "escape",
    "generic",
    "guess_parameter",
    "guess_variable",
    "instance_of",
    "intercept",
    "is_instance",
    "is_modelled",
    "is_starred",
    "item",
    "iterate",
    "named",
    "note_read",
    "note_write",
    "relevance",
    "rules_out",
    "set_attribute",
    "set_item",
    "set_variable",
    "test_membership",
    "tested_class",
    "unary",
    "updated",
]

for _package in (python, torch, frameworks):
    for _found in iter_modules(_package.__path__):
        import_module(f"{_package.__name__}.{_found.name}")
