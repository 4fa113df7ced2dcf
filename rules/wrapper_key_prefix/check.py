from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    constant_of,
    dotted_name,
    events,
    module_wrappers,
    options_of,
    owner_name,
    truth,
    values,
    walk,
)

from .fixes import through_original

rule = Rule()

_PREFIX = "_orig_mod"
_LOADS_INTO_WRAPPER = "weights are loaded into a wrapper"


def _use_original(call: cst.CSTNode | None = None, module: values.Value | None = None) -> str:
    """Name the module whose method this calls. If only a part is compiled, it has no original."""
    name = owner_name(call) or "model"
    if module is not None and not options_of(module, values.Compiled):
        return f"compile the parts of `{name}` in place, with their own `.compile()`"
    return f'use the original module: `getattr({name}, "{_PREFIX}", {name})`'


def _wrapper_in(module: values.Value | None, context: Context) -> values.Compiled | None:
    """Return the wrapper that puts the prefix into this module's keys."""
    options = module.options if module and context.has_wrappers else ()
    parts = (part for option in options for part in context.descendants(option))
    wrappers = (part for part in parts if isinstance(part, values.Compiled))
    return next((wrapper for wrapper in wrappers if not wrapper.is_in_place), None)


def _is_handled(context: Context, *choices: values.Value) -> bool:
    """Where compiling is optional, a file that knows of the prefix tells the two cases apart."""
    return any(len(choice.options) > 1 for choice in choices) and context.file_uses(_PREFIX)


def _unedited(value: values.Value) -> list[values.StateDict]:
    return [weights for weights in options_of(value, values.StateDict) if not weights.is_edited]


def _state_dicts(value: values.Value) -> list[values.StateDict]:
    held = [part for table in options_of(value, values.Table) for part in table.entries.values()]
    return [found for part in (value, *held) for found in _unedited(part)]


@rule.eager("*.load_state_dict")
def check_load(call: events.LibraryCall, context: Context) -> None:
    into, given = _wrapper_in(call.receiver, context), call.argument(0, "state_dict")
    if into is not None:
        context.establish(_LOADS_INTO_WRAPPER)
    if _is_handled(context, given, context.value(getattr(context.node, "func", context.node))):
        return
    is_lenient = truth(call.arguments.get(1, "strict") or values.TRUE) is False
    for weights in _unedited(given):
        source = _wrapper_in(weights.owner, context)
        if into and not source and isinstance(weights.owner, values.Instance):
            context.report(
                context.node,
                f"plain weights are loaded into a compiled module, whose keys have `{_PREFIX}.`",
                help=f"load before compiling, or {_use_original(context.node, call.receiver)}",
                witness="lenient_load" if is_lenient else "load_into_wrapper",
                wrapper=into,
                fix=partial(through_original, context.node, call.receiver),
            )
        elif source and not into and isinstance(call.receiver, values.Instance):
            context.report(
                weights.site,
                f"these keys have `{_PREFIX}.`, and are loaded into a plain module",
                help=_use_original(weights.site.node, weights.owner),
                witness="lenient_load" if is_lenient else "load_from_wrapper",
                wrapper=source,
                fix=partial(through_original, weights.site.node, weights.owner),
            )


@rule.eager("torch.save", "safetensors.torch.save_file")
def check_save(call: events.LibraryCall, context: Context) -> None:
    for weights in _state_dicts(call.argument(0, "obj")):
        wrapper = _wrapper_in(weights.owner, context)
        if wrapper is not None and not context.project_uses(_PREFIX):
            context.report(
                weights.site,
                f"these keys are saved with `{_PREFIX}.`, so a plain module cannot load them",
                help=_use_original(weights.site.node, weights.owner),
                witness="load_from_wrapper",
                wrapper=wrapper,
                unless=_LOADS_INTO_WRAPPER,
                fix=partial(through_original, weights.site.node, weights.owner),
            )


def _is_for_some_stages(hook: cst.FunctionDef) -> bool:
    """Whether a hook of Lightning runs, or does its work, only in some runs such as `fit`."""
    if hook.name.value != "setup":
        return hook.name.value in ("on_fit_start", "on_train_start")
    stage = [parameter.name.value for parameter in hook.params.params[1:2]]
    tests = (node.test for node in walk(hook.body) if isinstance(node, cst.If))
    return any(dotted_name(part) in stage for test in tests for part in walk(test))


@rule.eager()
def check_lightning_hook(store: events.AttributeStore, context: Context) -> None:
    """Lightning saves the whole module, and runs none of these hooks before some of its loads."""
    hook, owner = context.function, store.owner
    if not isinstance(owner, values.Instance) or not isinstance(hook, cst.FunctionDef):
        return
    is_lightning = "lightning.LightningModule" in owner.cls.external_bases
    for wrapper in module_wrappers(store.value, context) if is_lightning else ():
        is_partial = _is_for_some_stages(hook)
        loaders = ["load_from_checkpoint"] * (is_partial or hook.name.value == "setup")
        loaders += ["ckpt_path"] * is_partial
        if any(map(context.project_uses, loaders)) and not context.project_uses(_PREFIX):
            context.report(
                context.node,
                f"checkpoints get `{store.name}.{_PREFIX}.` keys, which a new module cannot load",
                help=f"compile in place with `self.{store.name}.compile()`",
                witness="load_from_wrapper",
                wrapper=wrapper,
            )


@rule.eager("lightning.Trainer.fit")
def check_lightning_fit(call: events.LibraryCall, context: Context) -> None:
    """A part that other code compiled is plain in the module that a checkpoint is loaded into."""
    for module in options_of(call.argument(0, "model"), values.Instance):
        wrapper = _wrapper_in(module, context)
        if wrapper is None or context.is_rebuilt_with(module, wrapper):
            continue
        if context.project_uses("load_from_checkpoint") and not context.project_uses(_PREFIX):
            context.report(
                wrapper.site,
                f"checkpoints get keys with `{_PREFIX}.`, which a new module cannot load",
                help="compile in place with `module.compile()`",
                witness="load_from_wrapper",
                wrapper=wrapper,
            )


def _report_match(name: values.Value | None, wanted: values.Value, context: Context) -> None:
    listed = [part for series in options_of(wanted, values.Series) for part in series.items]
    texts = [text for text in map(constant_of, [*wanted.options, *listed]) if isinstance(text, str)]
    for member in options_of(name, values.MemberName) if not context.file_uses(_PREFIX) else ():
        is_prefixed = isinstance(member.owner, values.Compiled)
        if is_prefixed and texts and all(texts):
            context.report(
                context.node,
                f"the names in a compiled module begin with `{_PREFIX}.`, so this never matches",
                help=_use_original(),
                witness="name_match",
                wrapper=_wrapper_in(member.owner, context),
            )


@rule.eager("str.startswith")
def check_start(call: events.LibraryCall, context: Context) -> None:
    _report_match(call.receiver, call.argument(0), context)


@rule.eager()
def check_comparison(compared: events.Comparing, context: Context) -> None:
    is_membership = isinstance(compared.operator, cst.In | cst.NotIn)
    if isinstance(compared.operator, cst.Equal | cst.NotEqual) or is_membership:
        _report_match(compared.left, compared.right, context)
    if is_membership and isinstance(compared.right, values.StateDict):
        _check_lookup(compared.right, compared.left, "name_match", context)


@rule.eager()
def check_item(load: events.ItemLoad, context: Context) -> None:
    if isinstance(load.owner, values.StateDict):
        _check_lookup(load.owner, load.indices[0], "load_from_wrapper", context)


def _check_lookup(
    weights: values.StateDict, key: values.Value, witness: str, context: Context
) -> None:
    if weights.is_edited:
        return
    text = constant_of(key)
    wrapper = key.owner if isinstance(key, values.MemberName) else None
    is_prefixed = isinstance(weights.owner, values.Compiled)
    if is_prefixed and isinstance(text, str) and _PREFIX not in text:
        wrapper = weights.owner
    elif is_prefixed or not isinstance(weights.owner, values.Instance):
        return
    if isinstance(wrapper, values.Compiled):
        message = f"the keys of a compiled module begin with `{_PREFIX}.`, so this is not found"
        help = _use_original(weights.site.node if is_prefixed else None)
        context.report(context.node, message, help=help, witness=witness, wrapper=wrapper)
