"""All that a rule may use, beside LibCST. docs/writing-a-rule.md shows how."""

from dynamolint.analysis.domain import events
from dynamolint.analysis.domain.joins import (
    constant_of,
    is_none,
    is_unknown,
    number_kind,
    options_of,
    surely,
    truth,
)
from dynamolint.analysis.domain.kinds import (
    defining_class,
    is_callable,
    is_dict_subclass,
    library_name,
    underlying,
)
from dynamolint.analysis.domain.observations import Rewrite
from dynamolint.analysis.domain.tensor_facts import merged_history, tensors_in
from dynamolint.analysis.domain.values import Slice
from dynamolint.analysis.interpreter.functions import captured_by
from dynamolint.analysis.models.torch.autocast import AUTOCAST, AUTOCAST_DEVICE
from dynamolint.analysis.models.torch.kinds import (
    inductor_option,
    is_module,
    makes_generator,
    stock_layers,
    uses_autograd_of_backend,
    uses_cuda_graphs,
)
from dynamolint.analysis.models.torch.switches import ANOMALY_MODE, GRADIENT_MODE
from dynamolint.analysis.models.torch.tables.arrays import layer_settings
from dynamolint.analysis.models.torch.tables.tensors import (
    TENSOR_ATTRIBUTES,
    TRACEABLE_NUMPY,
    operator,
)
from dynamolint.analysis.models.torch.tensors import arguments_at, is_single_draw
from dynamolint.analysis.models.torch.training import TRAINING_MODE
from dynamolint.analysis.syntax.sources import Site
from dynamolint.api import facts, sizes, usage, values
from dynamolint.api.branch_help import help_for_branch
from dynamolint.api.context import Context
from dynamolint.api.fixes.branches.choosing import without_branch
from dynamolint.api.fixes.editor import CannotFixError, Editor, require
from dynamolint.api.fixes.moving import compute_at_top, move_to_top, remove_statement
from dynamolint.api.fixes.shared import compile_in_place, without_numpy
from dynamolint.api.fixes.skipping import skip_while_compiling
from dynamolint.api.naming import argument_name, owner_name, ticked
from dynamolint.api.operands import on_operands
from dynamolint.api.probed import probed, untraceable
from dynamolint.api.questions import module_wrappers, wrapper_name
from dynamolint.api.results import difference, shared_operand
from dynamolint.api.rule import Rule
from dynamolint.project.trees import dotted_name, walk

__all__ = [
    "ANOMALY_MODE",
    "AUTOCAST",
    "AUTOCAST_DEVICE",
    "GRADIENT_MODE",
    "TENSOR_ATTRIBUTES",
    "TRACEABLE_NUMPY",
    "TRAINING_MODE",
    "CannotFixError",
    "Context",
    "Editor",
    "Rewrite",
    "Rule",
    "Site",
    "Slice",
    "argument_name",
    "arguments_at",
    "captured_by",
    "compile_in_place",
    "compute_at_top",
    "constant_of",
    "defining_class",
    "difference",
    "dotted_name",
    "events",
    "facts",
    "help_for_branch",
    "inductor_option",
    "is_callable",
    "is_dict_subclass",
    "is_module",
    "is_none",
    "is_single_draw",
    "is_unknown",
    "layer_settings",
    "library_name",
    "makes_generator",
    "merged_history",
    "module_wrappers",
    "move_to_top",
    "number_kind",
    "on_operands",
    "operator",
    "options_of",
    "owner_name",
    "probed",
    "remove_statement",
    "require",
    "shared_operand",
    "sizes",
    "skip_while_compiling",
    "stock_layers",
    "surely",
    "tensors_in",
    "ticked",
    "truth",
    "underlying",
    "untraceable",
    "usage",
    "uses_autograd_of_backend",
    "uses_cuda_graphs",
    "values",
    "walk",
    "without_branch",
    "without_numpy",
    "wrapper_name",
]
