"""Lightning's `LightningModule`, `Trainer` and `Fabric`."""

from __future__ import annotations

from dataclasses import replace

from dynamolint.analysis.domain.joins import constant_of, join_all, options_of
from dynamolint.analysis.domain.kinds import defines
from dynamolint.analysis.domain.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    External,
    Instance,
    Series,
    Table,
    Value,
)
from dynamolint.analysis.domain.wrappers import MODULE, Compiled
from dynamolint.analysis.models.escapes import escape
from dynamolint.analysis.models.frameworks import jsonargparse
from dynamolint.analysis.models.python.namespaces import arguments_of_caller
from dynamolint.analysis.models.registry import MODELS, Call, library_classes, models, renames
from dynamolint.analysis.models.torch.distributed import wrapper_of

# A class that compiles its own parts may be named only in a config file.
ROOT_WORDS = ("LightningCLI",)

_MODULE, _TRAINER, _FABRIC = "lightning.LightningModule", "lightning.Trainer", "lightning.Fabric"
_COMPILED = ("forward", "training_step", "validation_step", "test_step", "predict_step")
_EPOCH = (
    "on_{0}_start on_{0}_epoch_start on_{0}_batch_start {1}_step on_{0}_batch_end"
    " on_{0}_epoch_end on_{0}_end"
)
_VALIDATION = _EPOCH.format("validation", "validation")
_TRAINING = _EPOCH.format("train", "training")
# What each method of `Trainer` calls after `setup` and `configure_model`, in order.
_HOOKS = {
    "fit": f"configure_optimizers on_fit_start {_TRAINING} {_VALIDATION} on_fit_end",
    "validate": _VALIDATION,
    "test": _EPOCH.format("test", "test"),
    "predict": _EPOCH.format("predict", "predict"),
}

renames(
    r"(?:lightning|pytorch_lightning|lightning_fabric)(?:\.[a-z_]+)*"
    r"\.(LightningModule|LightningCLI|ModelParallelStrategy|Trainer|Fabric)",
    r"lightning.\1",
)
library_classes("lightning", "LightningModule", MODULE)
library_classes("lightning", "Fabric LightningCLI ModelParallelStrategy Trainer")


@models(_MODULE, "save_hyperparameters")
def _save_hyperparameters(call: Call) -> Value:
    given, saved = call.arguments.positional, Table(0, {})
    names = [constant_of(one) for one in given]
    passed = arguments_of_caller(call).items()
    saved.entries.update((name, value) for name, value in passed if not names or name in names)
    settings = given[0] if None in names else saved
    call.machine.set(call.receiver or UNKNOWN, "hparams", _as_namespace(call, settings))
    return NONE


def _as_namespace(call: Call, settings: Value) -> Value:
    if not isinstance(settings, Table):
        return settings
    named = {str(name): value for name, value in settings.entries.items()}
    return call.machine.call(External("argparse.Namespace"), Arguments([], named))


@models(_MODULE, "load_from_checkpoint")
def _load(call: Call) -> Value:
    cls = call.receiver.cls if isinstance(call.receiver, Instance) else call.receiver
    given = Arguments([], call.arguments.keywords, more_keywords=True)
    module = call.machine.call(cls or UNKNOWN, given)
    _call_hook(call, module, "configure_model", Arguments())
    return module


@models(_MODULE, "log log_dict")
def _log(call: Call) -> Value:
    return NONE


@models(_MODULE, "__call__")
def _call(call: Call) -> Value | None:
    """A compiled module that nothing visibly calls is taken to reach a `Trainer`."""
    entry = call.frame.entry
    if entry is not None and entry.is_guess and call.node is entry.site.node:
        for name in _COMPILED[1:]:
            _call_hook(call, call.receiver or UNKNOWN, name, Arguments.unseen())
        if not defines(call.receiver or UNKNOWN, "forward"):
            return UNKNOWN
    return MODELS[f"{MODULE}.__call__"](call)


def _call_hook(call: Call, owner: Value, name: str, arguments: Arguments) -> None:
    if defines(owner, name):
        call.machine.call(call.machine.get(owner, name), arguments)


@models(_TRAINER, "__init__")
def _make_trainer(call: Call) -> Value:
    call.machine.set(call.receiver or UNKNOWN, "callbacks", call.argument(None, "callbacks"))
    return NONE


@models(_TRAINER, " ".join(_HOOKS))
def _run(call: Call) -> Value:
    given = call.argument(0, "model")
    escape(call.frame, call.arguments.values())
    unwrapped = (_with_compiled_steps(call, one) for one in given.options)
    for module in options_of(join_all(unwrapped), Instance):
        _run_hooks(call, module)
    return UNKNOWN


def _with_compiled_steps(call: Call, model: Value) -> Value:
    """Lightning drops the wrapper, and compiles five methods of the module with its options."""
    if not isinstance(model, Compiled):
        return model
    for module in options_of(model.target, Instance):
        model.is_called = True
        for name in (name for name in _COMPILED if defines(module, name)):
            method = call.machine.get(module, name)
            if not options_of(method, Compiled):
                call.machine.set(module, name, replace(model, target=method))
    return model.target


def _run_hooks(call: Call, module: Instance) -> None:
    trainer = call.receiver or UNKNOWN
    held = call.machine.get(trainer, "callbacks")
    listed = [part for one in options_of(held, Series) for part in (*one.items, one.rest)]
    callbacks = options_of(join_all([held, *listed]), Instance)
    for name in ("setup", "configure_model", *_HOOKS[call.verb].split()):
        given = Arguments([Constant(call.verb)]) if name == "setup" else Arguments.unseen()
        for callback in callbacks:
            passed = given.with_positional([trainer, module, *given.positional])
            _call_hook(call, callback, name, passed)
        _call_hook(call, module, name, given)
    if call.verb == "predict" and not defines(module, "predict_step"):
        call.machine.call(module, Arguments([UNKNOWN]))


@models("lightning.LightningCLI", "__init__")
def _run_command_line(call: Call) -> Value:
    machine, command = call.machine, call.receiver or UNKNOWN
    classes = options_of(call.argument(0, "model_class"), Class)
    sections = jsonargparse.sections(call, "model")
    named = [jsonargparse.built(call, one) for one in sections if jsonargparse.names_class(one)]
    plain = [one for one in sections if not jsonargparse.names_class(one)]
    given = [jsonargparse.arguments_in(call, one) for one in plain] or [Arguments.unseen()]
    made = (machine.call(cls, one) for cls in classes for one in given if plain or not named)
    model = join_all([*named, *made])
    listed = jsonargparse.sections(call, "trainer", "callbacks")
    callbacks = join_all(jsonargparse.built(call, one) for one in listed)
    trainer = machine.call(machine.imported(_TRAINER), Arguments([], {"callbacks": callbacks}))
    machine.set(command, "model", model)
    machine.set(command, "trainer", trainer)
    if constant_of(call.argument(None, "run")) is not False:
        _call_hook(call, command, "before_fit", Arguments())
        fit = machine.get(command if defines(command, "fit") else trainer, "fit")
        machine.call(fit, Arguments([], {"model": model}, more_keywords=True))
    return NONE


@models(_FABRIC, "__init__")
def _make_fabric(call: Call) -> Value:
    call.machine.set(call.receiver or UNKNOWN, "strategy", call.argument(1, "strategy"))
    return NONE


@models("lightning.ModelParallelStrategy", "__init__")
def _make_strategy(call: Call) -> Value:
    if parallelize := call.arguments.get(0, "parallelize_fn"):
        call.machine.set(call.receiver or UNKNOWN, "_parallelize_fn", parallelize)
    return NONE


@models(_FABRIC, "setup setup_module")
def _set_up(call: Call) -> Value:
    """Fabric compiles again, with the same options, what it is given compiled."""
    given = call.argument(0, "module")
    strategy = call.machine.get(call.receiver or UNKNOWN, "strategy")
    for one in options_of(strategy, Instance):
        if parallelize := one.attributes.get("_parallelize_fn"):
            given = call.machine.call(parallelize, Arguments([given, UNKNOWN]))
    module = given if options_of(given, Compiled) else wrapper_of(call, given)
    escape(call.frame, [module])
    optimizers, more = call.arguments.positional[1:], call.arguments.more_positional
    if scheduler := call.arguments.get(None, "scheduler"):
        optimizers.append(scheduler)
    return call.frame.tuple_of(module, *optimizers, rest=more) if optimizers or more else module


@models(_FABRIC, "setup_optimizers setup_dataloaders to_device")
def _same(call: Call) -> Value:
    given = call.arguments.positional
    return call.frame.tuple_of(*given) if len(given) > 1 else call.argument(0)


@models(_FABRIC, "launch")
def _launch(call: Call) -> Value:
    given = [call.receiver or UNKNOWN, *call.arguments.positional[1:]]
    return call.machine.call(call.argument(0, "function"), call.arguments.with_positional(given))
