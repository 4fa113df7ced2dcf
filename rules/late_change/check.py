from dataclasses import dataclass, field

from dynamolint.api import (
    Context,
    Rule,
    Site,
    constant_of,
    defining_class,
    events,
    library_name,
    values,
)

rule = Rule()

_Key = tuple[object, str]
"""An object and the name of its attribute, or `os.environ` and the name of a variable."""


@dataclass
class _Watch:
    read: dict[_Key, tuple[values.Compiled, str]] = field(default_factory=dict)
    """What traced code has read, with the wrapper and the witness."""
    changed: dict[_Key, Site] = field(default_factory=dict)
    assigned: dict[_Key, object] = field(default_factory=dict)
    called: set[values.Compiled] = field(default_factory=set)


def _note_read(key: _Key, witness: str, context: Context) -> None:
    if context.wrapper is not None:
        context.memory(_Watch).read.setdefault(key, (context.wrapper, witness))


@rule.traced()
def note_attribute(load: events.AttributeLoad, context: Context) -> None:
    if isinstance(load.owner, values.Class) and isinstance(
        load.value, values.Constant | values.Scalar
    ):
        _note_read((load.owner, load.name), "class_attribute", context)
    elif isinstance(load.value, values.Bound) and isinstance(load.owner, values.Instance):
        _note_read((load.owner, load.name), "object_method", context)
        _note_read((defining_class(load.owner.cls, load.name), load.name), "class_method", context)


@rule.traced()
def note_forward(call: events.ModuleCall, context: Context) -> None:
    if isinstance(call.module, values.Instance):
        owner = defining_class(call.module.cls, "forward") or call.module.cls
        _note_read((owner, "forward"), "class_method", context)


@rule.traced("os.getenv")
def note_variable(call: events.LibraryCall, context: Context) -> None:
    _note_read(("os.environ", str(constant_of(call.argument(0, "key")))), "getenv", context)


def _note_change(key: _Key, value: values.Value, context: Context) -> None:
    if not context.has_wrappers:
        return
    watch, new = context.memory(_Watch), constant_of(value, value)
    is_same = (
        key in watch.assigned and watch.assigned[key] == new and isinstance(value, values.Constant)
    )
    watch.assigned[key] = new
    if key in watch.read and not is_same:
        watch.changed[key] = context.site


@rule.eager()
def note_store(store: events.AttributeStore | events.ItemStore, context: Context) -> None:
    if isinstance(store, events.AttributeStore) and isinstance(store.owner, values.Object):
        _note_change((store.owner, store.name), store.value, context)
    elif isinstance(store, events.ItemStore) and library_name(store.owner) == "os.environ":
        _note_change(("os.environ", str(constant_of(store.index))), store.value, context)


@rule.eager("torch.compiler.reset")
def forget(call: events.LibraryCall, context: Context) -> None:
    context.memory(_Watch).read.clear()
    context.memory(_Watch).changed.clear()
    context.memory(_Watch).called.clear()


@rule.eager()
def check_next_call(call: events.CompiledCall, context: Context) -> None:
    watch = context.memory(_Watch)
    watch.called.add(call.invocation.wrapper)
    for key, site in watch.changed.items():
        wrapper, witness = watch.read[key]
        if wrapper.target.key() == call.invocation.wrapper.target.key():
            context.report(
                site,
                f"`{context.code(site)}` changes after the first call, unseen by compiled code",
                help="change it before the first call, or pass the value as an argument",
                witness=witness,
                wrapper=wrapper,
            )


@rule.traced()
def check_hook(call: events.HookCall, context: Context) -> None:
    if call.is_late and call.hook.made_in.entry is None:
        context.report(
            call.hook.site,
            "this hook is added after the first call, so compiled code never runs it",
            help="register it before the first call, or call `torch.compiler.reset()` afterwards",
            witness="hook",
        )


@rule.eager("torchsummary.summary", "torchsummary.*.summary", "torchsummary.summary_string")
def check_summary(call: events.LibraryCall, context: Context) -> None:
    for model in call.argument(0, "model").options:
        wrapper = model.compiled if isinstance(model, values.Object) else model
        if isinstance(wrapper, values.Compiled) and wrapper in context.memory(_Watch).called:
            context.report(
                context.node,
                "`summary` adds its hooks after the first call, so it may count no layers",
                help="summarise the model before compiling it, or pass `model._orig_mod`",
                witness="hook",
                wrapper=wrapper,
            )
