from collections.abc import Hashable

import libcst as cst

from dynamolint.api import (
    GRADIENT_MODE,
    TRAINING_MODE,
    Context,
    Rule,
    constant_of,
    events,
    sizes,
    stock_layers,
    truth,
    underlying,
    values,
    walk,
)

rule = Rule()

_Variant = dict[Hashable, Hashable]
"""What one call is known to be guarded on."""
_MODAL_LAYERS = ("torch.nn.Dropout", "torch.nn.BatchNorm")
_MARKS = ("mark_dynamic", "maybe_mark_dynamic", "mark_unbacked", "assume_static_by_default")
_KEPT = 128  # each call is compared with all of these, and few programs raise the limit further


class _Variants(dict[int, list[_Variant]]):
    """For each compiled function, calls of which any two surely differ."""


def _always_read(function: values.Function) -> set[str]:
    """Return the names that each call reads. Dynamo does not guard on the others."""
    body, names = function.node.body, set[str]()
    for statement in body.body if isinstance(body, cst.BaseSuite) else [body]:
        is_plain = not isinstance(statement, cst.BaseCompoundStatement)
        sure = statement.test if isinstance(statement, cst.If) else statement if is_plain else None
        names.update(one.value for one in (walk(sure) if sure else ()) if type(one) is cst.Name)
        if any(type(one) is cst.Return for one in walk(statement)):
            break
    return names


def _describe(name: str, value: values.Value, *, is_static: bool) -> _Variant:
    if type(value) is values.Constant:
        is_guarded = is_static or isinstance(value.value, bool | str | None)
        return {name: repr(value.value)} if is_guarded else {}
    if type(value) is not values.Tensor:
        return {}
    shape = sizes.sizes_of(value)
    known: _Variant = {
        name: "a tensor",
        (name, "dtype"): value.dtype,
        (name, "rank"): len(shape.first) if shape.is_whole else None,
    }
    if is_static:
        known |= {(name, dim): size.value for dim, size in enumerate(shape.first)}
    return known


def _has_modal_layer(module: values.Instance, context: Context) -> bool:
    parts = context.descendants(module)
    return any(name.startswith(_MODAL_LAYERS) for part in parts for name in stock_layers(part))


def _fails_before_dynamic(wrapper: values.Compiled, context: Context) -> bool:
    """Making a size or a number dynamic takes the very recompilation that this flag forbids."""
    if not context.setting("error_on_recompile") or "dynamic" in wrapper.keywords:
        return False
    return not any(map(context.project_uses, _MARKS))


def _variant(call: events.CompiledCall, function: values.Function, context: Context) -> _Variant:
    wrapper, read = call.invocation.wrapper, _always_read(function)
    owner = wrapper.target.receiver if type(wrapper.target) is values.Bound else underlying(wrapper)
    names = [one.name.value for one in function.node.params.params][owner is not function :]
    given = dict(zip(names, call.arguments.positional, strict=False)) | call.arguments.keywords
    mode = context.switch(GRADIENT_MODE)
    variant: _Variant = {GRADIENT_MODE: truth(mode.value) if mode else True}
    if type(owner) is values.Instance and ("training" in read or _has_modal_layer(owner, context)):
        variant[TRAINING_MODE] = constant_of(context.attribute(owner, TRAINING_MODE) or values.TRUE)
    is_static = sizes.why_static(wrapper, context) is not None
    is_static = is_static or _fails_before_dynamic(wrapper, context)
    for name in given.keys() & read:
        variant |= _describe(name, given[name], is_static=is_static)
    return {key: held for key, held in variant.items() if held is not None}


@rule.eager("torch.compiler.reset")
def note_reset(call: events.LibraryCall, context: Context) -> None:
    context.memory(_Variants).clear()


@rule.eager()
def check_call(call: events.CompiledCall, context: Context) -> None:
    wrapper = call.invocation.wrapper
    function = sizes.compiled_function(wrapper)
    if function is None or any(block.doubt for block, _ in context.blocks()):
        return
    seen = context.memory(_Variants).setdefault(id(function.node), [])
    new = _variant(call, function, context)
    if len(seen) >= _KEPT or any(all(old.get(k, v) == v for k, v in new.items()) for old in seen):
        return
    seen.append(new)
    is_past = [sizes.exceeds_limit(n, wrapper, context) for n in (len(seen) - 1, len(seen))]
    stance = context.switch("torch.compiler.set_stance")
    is_strict = stance and stance.is_sure and constant_of(stance.value) == "fail_on_recompile"
    if len(seen) > 1 and (is_strict or context.setting("error_on_recompile")):
        context.report(
            context.node,
            f"this call needs another variant of `{function.name}`, which the program forbids",
            help="make a call of this kind before recompiling is forbidden",
            witness="flags",
            wrapper=wrapper,
        )
    elif is_past == [False, True]:
        context.report(
            context.node,
            f"this is the call that needs variant {len(seen)} of `{function.name}`",
            help="raise `torch._dynamo.config.recompile_limit`, or make the choices in the caller",
            witness="flags",
            wrapper=wrapper,
            exceeds_limit=True,
        )
