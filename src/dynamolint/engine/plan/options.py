"""The config flags and arguments that cure faults, and the releases on which each was seen to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from dynamolint.engine.report import Finding, witnesses_of
from dynamolint.project.releases import Release

MEASURED = Path(__file__).with_name("options.json")
"""For each option and witness, the outcome on each release. tools/measure_options.py writes it."""

_DYNAMO = "torch._dynamo.config"
_SCALARS = f"{_DYNAMO}.capture_scalar_outputs"
_SHAPES = f"{_DYNAMO}.capture_dynamic_output_shape_ops"
_LOGGER_METHODS = tuple(f"logging.Logger.{level}" for level in ("debug", "info", "warning"))


@dataclass(frozen=True, kw_only=True)
class Option:
    name: str
    cost: str
    witnesses: Mapping[str, tuple[str, ...]]
    """By rule, the forms that it is tried for. Each is run with it, on each release."""
    flags: Mapping[str, bool] = field(default_factory=dict)
    additions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The functions that it adds to flags which are sets."""
    argument: tuple[str, str, str] | None = None
    """A keyword of `torch.compile`, its old value and its new one."""
    variation: tuple[str, str] = ("", "")
    """A text of its witnesses and another, where the rule knows that it fails for the first."""
    is_last_resort: bool = False
    """A fix does the same for one statement alone."""

    def statements(self, spelling: Mapping[str, str] | None = None) -> list[str]:
        """Return its code, given the names that a file has for top-level modules."""

        def spelled(dotted: str) -> str:
            module, dot, rest = dotted.partition(".")
            return (spelling or {}).get(module, module) + dot + rest

        lines = [f"{spelled(flag)} = {value}" for flag, value in self.flags.items()]
        for flag, functions in self.additions.items():
            lines += [f"{spelled(flag)}.add({spelled(function)})" for function in functions]
        return lines

    @property
    def captures(self) -> bool:
        """Whether it makes symbols of what the data decides, on which later code may guard."""
        return _SCALARS in self.flags or _SHAPES in self.flags

    @property
    def modules(self) -> list[str]:
        added = (name for functions in self.additions.values() for name in functions)
        names = (*self.flags, *self.additions, *added)
        return list(dict.fromkeys(name.partition(".")[0] for name in names if "." in name))

    @property
    def title(self) -> str:
        if self.argument:
            return "pass `{0}={2}` in place of `{0}={1}`".format(*self.argument)
        parts = [f"set `{flag} = {value}`" for flag, value in self.flags.items()]
        for flag, functions in self.additions.items():
            parts.append(f"add {', '.join(f'`{one}`' for one in functions)} to `{flag}`")
        return " and ".join(parts)

    def forms_of(self, finding: Finding) -> list[str]:
        """Return those of a finding's forms that it is tried for, as the table names them."""
        mine = witnesses_of(finding).intersection(self.witnesses.get(finding.rule, ()))
        return [f"{finding.rule}/{witness}" for witness in sorted(mine)]

    def fails_on(self, findings: Sequence[Finding], releases: Sequence[str]) -> list[str]:
        """Return the releases on which it was not seen to make the forms of these findings clean.

        That includes the releases that they do not harm, as an option can do harm of its own.
        """
        table = _measured().get(self.name, {})
        rows = [table.get(form, {}) for finding in findings for form in self.forms_of(finding)]
        return [one for one in releases if any(_outcome(row, one) != "clean" for row in rows)]


@cache
def _measured() -> dict[str, dict[str, dict[str, str]]]:
    return dict(json.loads(MEASURED.read_text("utf-8")))


def _outcome(row: Mapping[str, str], release: str) -> str | None:
    """A release that is newer than the whole row is taken for the newest in it."""
    newest = max(row, key=Release.parse, default=release)
    return row.get(min(release, newest, key=Release.parse))


_OF_SHAPES = {
    "data-dependent-shape": ("selection", "repeat_interleave", "combinations", "numpy_selection"),
    "boolean-mask-index": ("read", "update"),
}
_SHAPES_COST = "the GPU still waits for each such size, and CUDA graphs cannot hold that"


def _reordering(function: str, witness: str) -> Option:
    return Option(
        name=f"reorder-{witness}",
        additions={f"{_DYNAMO}.reorderable_logging_functions": (function,)},
        witnesses={"print-or-log": (witness,)},
        variation=('"shape", y.shape', '"y", y'),
        cost="the call waits until the graph has run, and shows a tensor as it is by then",
    )


def _ignoring(flag: str) -> Option:
    return Option(
        name=flag.replace("_", "-"),
        additions={f"{_DYNAMO}.{flag}": _LOGGER_METHODS},
        witnesses={"print-or-log": ("logger",)},
        cost="compiled code no longer logs at these levels",
        is_last_resort=True,
    )


OPTIONS = (
    Option(name="capture-shapes", flags={_SHAPES: True}, witnesses=_OF_SHAPES, cost=_SHAPES_COST),
    Option(
        name="capture-scalars",
        flags={_SCALARS: True},
        witnesses={
            "tensor-to-number": ("item", "list_of_integers", "numpy_number"),
            "tensor-as-size": ("size", "slice_bound", "numpy_size", "numpy_slice_bound"),
            "tensor-condition": ("checked",),
        },
        cost="the GPU still waits for each such number, and CUDA graphs cannot hold that",
    ),
    _reordering("print", "print"),
    _reordering("warnings.warn", "warning"),
    Option(
        name="allow-rnn",
        flags={f"{_DYNAMO}.allow_rnn": True},
        witnesses={"recurrent-layer": ("lstm",)},
        variation=("nn.LSTM", "nn.GRU"),
        cost="the layer may be unrolled, and so be compiled anew for each length of sequence",
    ),
    Option(
        name="dynamic",
        argument=("dynamic", "False", "None"),
        witnesses={"changing-value": ("static_number", "static_shape")},
        cost="what changes becomes a variable, and its kernels may be slower for each size",
    ),
    Option(
        name="dynamic-integers",
        flags={f"{_DYNAMO}.allow_unspec_int_on_nn_module": True},
        witnesses={"python-counter": ("on_module",), "changing-value": ("module_attribute",)},
        cost="an integer on a module that changes is no longer a constant of the graph",
    ),
    Option(
        name="dynamic-weights",
        flags={f"{_DYNAMO}.force_parameter_static_shapes": False},
        witnesses={"weights-of-many-shapes": ("parameter",)},
        cost="one kernel serves weights of all sizes, and may be slower for each",
    ),
    Option(
        name="hook-guards",
        flags={f"{_DYNAMO}.skip_nnmodule_hook_guards": False},
        witnesses={"late-change": ("hook",)},
        cost="each call checks the hooks of every module, and a new hook recompiles",
    ),
    Option(
        name="keep-buffers",
        flags={"torch._functorch.config.donated_buffer": False},
        witnesses={"repeated-backward": ("retain_graph",)},
        cost="the backward pass needs more memory, as it cannot reuse what was saved for it",
    ),
    _ignoring("ignore_logging_functions"),
    _ignoring("ignore_logger_methods"),
)
"""In the order in which they are tried."""
