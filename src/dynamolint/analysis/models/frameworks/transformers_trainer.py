"""The trainers of transformers and of the libraries on it, which compile through Accelerate."""

from __future__ import annotations

import re

from dynamolint.analysis.domain.joins import is_none, join_all, options_of, truth
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.values import (
    BOOL,
    FALSE,
    NONE,
    STR,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Instance,
    Value,
)
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.frameworks import accelerate
from dynamolint.analysis.models.frameworks.launchers import is_mentioned
from dynamolint.analysis.models.names import named
from dynamolint.analysis.models.python.command_lines import parsed_record
from dynamolint.analysis.models.registry import (
    Call,
    attribute_models,
    library_classes,
    models,
    renames,
    with_declared_bases,
)
from dynamolint.analysis.models.torch import training

ROOT_WORDS = (
    "torch_compile",
    "torch_compile_backend",
    "torch_compile_mode",
    # These may be given a switch that only a command line names.
    "HfArgumentParser",
    "Seq2SeqTrainingArguments",
    "TrainingArguments",
    "TrlParser",
)

_SWITCH, _BACKEND, _MODE = "torch_compile", "torch_compile_backend", "torch_compile_mode"
_ARGUMENTS = "transformers.TrainingArguments"
_PARSER = "transformers.HfArgumentParser"
_TRAINER = "transformers.Trainer"
_LABEL = "Trainer"
_REQUIREMENTS = ("pyproject.toml", "requirements.txt", "setup.py")
_RELEASE_4 = re.compile(
    r"(?<![\w-])transformers\b[^\n\"'#]*(?:[=~<]=\s*4\.|<\s*(?:4|5(?!\.[1-9])))"
)
_TRL = ("CPO", "DPO", "GKD", "GRPO", "KTO", "ORPO", "PRM", "RLOO", "Reward", "SFT")
_SENTENCES = ("CrossEncoder", "SentenceTransformer", "SparseEncoder")

renames(r"(trl|sentence_transformers)(?:\.[a-z_]\w*)+\.([A-Z]\w+)", r"\1.\2")
library_classes("transformers", "HfArgumentParser Trainer TrainingArguments")
library_classes("transformers", "Seq2SeqTrainer", _TRAINER)
library_classes("transformers", "Seq2SeqTrainingArguments", _ARGUMENTS)
library_classes("trl", "TrlParser", _PARSER)
for _name in _TRL:
    library_classes("trl", f"{_name}Trainer", _TRAINER)
    library_classes("trl", f"{_name}Config", _ARGUMENTS)
for _name in _SENTENCES:
    library_classes("sentence_transformers", f"{_name}Trainer", _TRAINER)
    library_classes("sentence_transformers", f"{_name}TrainingArguments", _ARGUMENTS)


@models(_ARGUMENTS, "__init__")
def _initialise_arguments(call: Call) -> Value:
    arguments = call.receiver
    if isinstance(arguments, Instance):
        arguments.is_unseen = call.arguments.more_keywords
        for name, value in call.arguments.keywords.items():
            call.machine.set(arguments, name, value)
        call.machine.call(call.machine.get(arguments, "__post_init__"), Arguments())
    return NONE


@models(_ARGUMENTS, "__post_init__")
def _settle_backend(call: Call) -> Value:
    """Only the backend counts from here on, so to set `torch_compile` later does nothing."""
    arguments = call.receiver or UNKNOWN
    backend = _implied(call, call.machine.get(arguments, _BACKEND))
    call.machine.set(arguments, _BACKEND, backend)
    if not is_none(backend) and _is_release_4(call):
        accelerate.set_default_backend(call, backend)
    return NONE


def _is_release_4(call: Call) -> bool:
    """Whether the project asks for a release that hands the backend on through the environment."""
    sources = call.frame.run.sources
    texts = (sources.configs.text(sources.project.root / name) for name in _REQUIREMENTS)
    return any(map(_RELEASE_4.search, texts))


@attribute_models(_ARGUMENTS, f"{_SWITCH} {_BACKEND} {_MODE}")
def _not_given(call: Call) -> Value:
    is_unseen = isinstance(call.receiver, Instance) and call.receiver.is_unseen
    is_open = is_unseen and is_mentioned(call, call.verb)
    if call.verb == _SWITCH:
        return BOOL if is_open else FALSE
    value = join_all([NONE, STR]) if is_open else NONE
    return _implied(call, value) if call.verb == _BACKEND else value


def _implied(call: Call, backend: Value) -> Value:
    """Return the backend, which is Inductor if only the switch or a mode is given."""
    switches = {truth(call.machine.get(call.receiver or UNKNOWN, n)) for n in (_SWITCH, _MODE)}
    if switches == {False}:
        return backend
    default = join_all([Constant("inductor"), None if True in switches else NONE])
    return join_all(default if is_none(one) else one for one in backend.options)


@models(_PARSER, "__init__")
def _initialise_parser(call: Call) -> Value:
    types = call.argument(0, "dataclass_types")
    listed = call.frame.tuple_of(types) if options_of(types, Class) else types
    call.machine.set(call.receiver or UNKNOWN, "dataclass_types", listed)
    return NONE


@models(_PARSER, "parse_args_into_dataclasses parse_args_and_config")
@models(_PARSER, "parse_dict parse_json_file parse_yaml_file")
def _parse(call: Call) -> Value:
    machine = call.machine
    types = machine.iterate(machine.get(call.receiver or UNKNOWN, "dataclass_types"))
    parsed = [parsed_record(call, cls) for cls in types.items]
    return call.frame.tuple_of(*parsed, rest=UNKNOWN)


@models(_TRAINER, "__init__")
def _initialise(call: Call) -> Value:
    trainer, machine, given = call.receiver or UNKNOWN, call.machine, call.arguments
    escape(call.frame, given.values())
    unset = UNKNOWN if given.more_keywords or given.more_positional else NONE
    for name, value in given.keywords.items():
        machine.set(trainer, name, value)
    model = given.get(0, "model") or unset
    if not is_none(maker := given.keywords.get("model_init", NONE)):
        made = machine.call(maker, Arguments.unseen())
        model = made if truth(maker) else join_all([model, made])
    passed = given.get(None, "args") or _positional_arguments(given) or unset
    arguments = join_all(_as_arguments(call, one) for one in passed.options)
    backend = accelerate.or_from_environment(call, machine.get(arguments, _BACKEND))
    settings = {"backend": backend, "mode": machine.get(arguments, _MODE)}
    machine.set(trainer, "args", arguments)
    machine.set(trainer, "model", model)
    wrapped = accelerate.compiled(call, _LABEL, model, settings)
    machine.set(trainer, "model_wrapped", wrapped)
    return NONE


def _is_arguments(value: Value) -> bool:
    return _ARGUMENTS in with_declared_bases((value.known_base,))


def _positional_arguments(given: Arguments) -> Value | None:
    """Some trainers of TRL take a second model before them."""
    found = (one for one in given.positional[1:3] if _is_arguments(one))
    return next(found, given.get(1))


def _as_arguments(call: Call, value: Value) -> Value:
    if _is_arguments(value):
        return value
    keywords = Arguments([], {}, more_keywords=not is_none(value))
    return call.machine.call(named(call.frame.run, _ARGUMENTS), keywords)


@models(_TRAINER, "train evaluate predict")
def _run(call: Call) -> Value:
    trainer, machine = call.receiver or UNKNOWN, call.machine
    model = machine.get(trainer, "model_wrapped")
    for module in model.options:
        training.set_mode(call.frame, underlying(module), UNKNOWN)  # it trains and it evaluates
    step = "training_step" if call.verb == "train" else "prediction_step"
    machine.call(machine.get(trainer, step), Arguments([model, call.frame.unknown()], {}, UNKNOWN))
    # A step that calls `self.model` runs uncompiled, so no other call is to be assumed.
    pending = call.frame.run.compiling.pending
    for wrapper in options_of(model, Compiled):
        if wrapper.label == _LABEL and wrapper in pending and not wrapper.has_escaped:
            pending.remove(wrapper)
            call.frame.run.footprint.lose_track()
    return call.frame.unknown()


@models(_TRAINER, "training_step prediction_step")
def _step(call: Call) -> Value:
    compute_loss = call.machine.get(call.receiver or UNKNOWN, "compute_loss")
    given = [call.argument(0, "model"), call.argument(1, "inputs")]
    call.machine.call(compute_loss, Arguments(given, more_keywords=True))
    return call.frame.unknown()


@models(_TRAINER, "compute_loss")
def _compute_loss(call: Call) -> Value:
    call.machine.call(call.argument(0, "model"), Arguments(more_keywords=True))
    return call.frame.unknown()
