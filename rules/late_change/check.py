from dataclasses import dataclass, field

from dynamolint.api import (
    Context,
    Rule,
    Site,
    constant_of,
    defining_class,
    events,
    facts,
    is_callable,
    is_module,
    is_unknown,
    library_name,
    values,
)

rule = Rule()

_Key = tuple[values.Mutable | None, str]
"""An object and the name of its attribute, or None and the name of an environment variable."""


@dataclass
class _Watch:
    variables: dict[str, tuple[values.Compiled, str]] = field(default_factory=dict)
    """The environment variables that traced code has read. Objects carry that as marks."""
    changed: dict[_Key, tuple[Site, values.Compiled, str]] = field(default_factory=dict)
    """What has changed since it was read: where, the wrapper that read it, and the witness."""
    assigned: dict[_Key, object] = field(default_factory=dict)
    called: set[values.Compiled] = field(default_factory=set)


def _note_read(owner: values.Mutable | None, name: str, witness: str, context: Context) -> None:
    if context.wrapper is not None and owner is not None:
        context.mark(owner, name, (context.wrapper, witness))


@rule.traced()
def note_attribute(load: events.AttributeLoad, context: Context) -> None:
    if isinstance(load.owner, values.Class) and isinstance(
        load.value, values.Constant | values.Scalar
    ):
        _note_read(load.owner, load.name, "class_attribute", context)
    elif isinstance(load.value, values.Bound) and isinstance(load.owner, values.Instance):
        _note_read(load.owner, load.name, "object_method", context)
        _note_read(defining_class(load.owner.cls, load.name), load.name, "class_method", context)


@rule.traced()
def note_forward(call: events.ModuleCall, context: Context) -> None:
    if isinstance(call.module, values.Instance):
        owner = defining_class(call.module.cls, "forward") or call.module.cls
        _note_read(owner, "forward", "class_method", context)


@rule.traced("os.getenv")
def note_variable(call: events.LibraryCall, context: Context) -> None:
    name = str(constant_of(call.argument(0, "key")))
    if context.wrapper is not None and name not in context.recall(_Watch).variables:
        context.memory(_Watch).variables[name] = (context.wrapper, "getenv")


def _note_change(key: _Key, value: values.Value, context: Context) -> None:
    if not context.has_wrappers:
        return
    watch, new = context.memory(_Watch), constant_of(value, value)
    is_same = (
        key in watch.assigned and watch.assigned[key] == new and isinstance(value, values.Constant)
    )
    watch.assigned[key] = new
    owner, name = key
    reader = watch.variables.get(name) if owner is None else context.marks.get(owner, {}).get(name)
    if reader and not is_same:
        watch.changed[key] = (context.site, reader[0], reader[1])


def _may_be_baked_in(store: events.AttributeStore) -> bool:
    """Of an instance, only the methods are. Dynamo guards its other attributes."""
    if isinstance(store.owner, values.Instance):
        is_function = is_callable(store.value) and not is_module(store.value)
        is_function |= is_unknown(store.value) and bool(defining_class(store.owner.cls, store.name))
        return is_function and not store.owner.is_building
    return isinstance(store.owner, values.Class)


@rule.eager()
def note_store(store: events.AttributeStore | events.ItemStore, context: Context) -> None:
    if isinstance(store, events.AttributeStore) and isinstance(store.owner, values.Object):
        if _may_be_baked_in(store):
            _note_change((store.owner, store.name), store.value, context)
    elif isinstance(store, events.ItemStore) and library_name(store.owner) == "os.environ":
        _note_change((None, str(constant_of(store.index))), store.value, context)


@rule.eager("torch.compiler.reset")
def forget(call: events.LibraryCall, context: Context) -> None:
    context.marks.clear()
    context.memory(_Watch).variables.clear()
    context.memory(_Watch).changed.clear()
    context.memory(_Watch).called.clear()


@rule.eager()
def check_next_call(call: events.CompiledCall, context: Context) -> None:
    watch = context.recall(_Watch)
    if call.invocation.wrapper not in watch.called:
        context.memory(_Watch).called.add(call.invocation.wrapper)
    for site, wrapper, witness in watch.changed.values():
        called = call.invocation.wrapper
        if wrapper.site == called.site or wrapper.target.key() == called.target.key():
            context.report(
                site,
                f"`{context.code(site)}` changes after the first call, unseen by compiled code",
                help=f"change `{context.code(site)}` before the first call, or pass it in",
                witness=witness,
                wrapper=wrapper,
            )


@rule.traced()
def check_hook(call: events.HookCall, context: Context) -> None:
    if call.is_late and not call.hook.is_added_while_tracing:
        context.report(
            call.hook.site,
            "this hook is added after the first call, so compiled code never runs it",
            help="register it before the first call, or call `torch.compiler.reset()` afterwards",
            witness="hook",
        )


@rule.eager("torchsummary.summary", "torchsummary.*.summary", "torchsummary.summary_string")
def check_summary(call: events.LibraryCall, context: Context) -> None:
    for model in call.argument(0, "model").options:
        wrapper = facts.COMPILED_IN_PLACE.of(model) if isinstance(model, values.Object) else model
        if isinstance(wrapper, values.Compiled) and wrapper in context.recall(_Watch).called:
            context.report(
                context.node,
                "`summary` adds its hooks after the first call, so it may count no layers",
                help="summarise the model before compiling it, or pass `model._orig_mod`",
                witness="hook",
                wrapper=wrapper,
            )
