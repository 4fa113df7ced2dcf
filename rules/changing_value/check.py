import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Site,
    arguments_at,
    events,
    is_module,
    operator,
    options_of,
    sizes,
    tensors_in,
    values,
)

rule = Rule()

_UNSPECIALISED = "`torch._dynamo.config.allow_unspec_int_on_nn_module`"
_AS_TENSOR = "pass it as a tensor"


def _changing(value: values.Value) -> values.Scalar | None:
    """Return a scalar that differs from one call of the compiled code to the next."""
    changing = (one for one in options_of(value, values.Scalar) if one.varies)
    return next((one for one in changing if sizes.changes_often(sizes.size_of(one))), None)


def _report(scalar: values.Scalar, what: str, witness: str, help: str, context: Context) -> None:
    loop, count = scalar.varies, sizes.sure_count(sizes.size_of(scalar))
    assert loop is not None
    # One changing value is one cause, however often the compiled code goes on to use it.
    reported = context.memory(dict[object, cst.CSTNode])
    if reported.setdefault((loop.site, scalar.kind, witness), context.node) is context.node:
        context.report(
            context.node,
            f"{what} differs from call to call, so each call is compiled anew",
            help=help,
            witness=witness,
            via=(loop.site, "changes in this loop"),
            exceeds_limit=sizes.exceeds_limit(count, context.wrapper, context),
            unless=lambda: loop.resets,
        )


@rule.traced()
def check_use(use: events.VaryingUse, context: Context) -> None:
    scalar, node = _changing(use.value), context.node
    if scalar is None or scalar.varies is None:
        return
    what = f"`{context.code()}`"
    owner = context.value(node.value) if isinstance(node, cst.Attribute) else None
    module = owner if isinstance(owner, values.Instance) and is_module(owner) else None
    if module is not None and context.is_made_during(module, scalar.varies):
        return  # each round has a module of its own
    if scalar.kind == "str":
        _report(
            scalar,
            f"the string {what}",
            "string",
            f"turn {what} into a tensor in the caller",
            context,
        )
    elif setting := sizes.why_static(context.wrapper, context):
        witness = "static_number" if setting == "dynamic=False" else "automatic_off"
        help = f"pass {what} as a tensor, or drop `{setting}`"
        _report(scalar, f"under `{setting}`, {what}", witness, help, context)
    elif context.setting(f"specialize_{scalar.kind}"):
        flag = f"specialize_{scalar.kind}"
        help = f"pass {what} as a tensor, or leave `{flag}` off"
        _report(scalar, f"under `{flag}`, {what}", "static_number", help, context)
    elif scalar.kind == "int" and module and context.flag("allow_unspec_int_on_nn_module"):
        return
    elif scalar.kind == "int" and owner is not None and is_module(owner):
        _report(
            scalar,
            what,
            "module_attribute",
            f"make {what} a buffer, or set {_UNSPECIALISED}",
            context,
        )
    elif scalar.kind == "int" and isinstance(node, cst.Name) and context.is_global(node):
        _report(scalar, f"the global {what}", "global_integer", f"keep {what} in a tensor", context)


@rule.traced("builtins.range")
def check_loop_bound(call: events.LibraryCall, context: Context) -> None:
    for scalar in filter(None, map(_changing, call.arguments.positional)):
        help = "compile the body of the loop, and loop in the caller"
        _report(scalar, "the bound of this `range`", "loop_bound", help, context)


@rule.traced()
def check_index(load: events.ItemLoad, context: Context) -> None:
    held = load.owner.contents if isinstance(load.owner, values.Instance) else load.owner
    scalar = _changing(load.indices[0])
    if scalar and scalar.kind == "int" and isinstance(held, values.Series | values.Table):
        _report(
            scalar, "this index", "loop_bound", f"pick `{context.code()}` in the caller", context
        )


@rule.traced("torch.*", "math.*")
def check_option(call: events.LibraryCall, context: Context) -> None:
    described = operator(call.name)
    given = arguments_at(call, described.floats) if described else []
    given = call.arguments.positional if call.name.startswith("math.") else given
    for scalar in filter(None, map(_changing, given)):
        if scalar.kind == "float":
            help = f"{_AS_TENSOR}, and use it in plain arithmetic"
            _report(scalar, f"a float that `{call.verb}` is given", "float_option", help, context)


@rule.eager()
def check_fresh_class(call: events.CompiledCall, context: Context) -> None:
    loops = call.invocation.loops
    for given in (*call.arguments.values(), call.invocation.wrapper.target) if loops else ():
        cls = given.cls if isinstance(given, values.Instance) else given
        if not isinstance(cls, values.Class) or cls.definition is None:
            continue
        if context.is_made_during(cls, loops[-1]):
            assert isinstance(cls.definition.node, cst.ClassDef)
            context.report(
                Site(cls.definition.source, cls.definition.node.name),
                f"class `{cls.name}` is defined anew for each call, so each call is compiled anew",
                help=f"define `{cls.name}` once, at the top level of the module",
                witness="fresh_class",
                wrapper=call.invocation.wrapper,
            )


@rule.eager()
def check_shape(call: events.CompiledCall, context: Context) -> None:
    wrapper = call.invocation.wrapper
    setting = sizes.why_static(wrapper, context)
    if setting is None:
        return
    given = call.arguments.values()
    held = [part for one in given if type(one) is values.Table for part in one.entries.values()]
    # The marks of tensors in containers are not followed.
    tensors = given if context.project_uses("mark_dynamic") else tensors_in([*given, *held])
    found = (size for tensor in tensors for size in sizes.sizes_of(tensor).notable)
    if size := next(filter(sizes.changes_often, found), None):
        context.report(
            context.node,
            f"under `{setting}`, each new shape of this input is compiled anew",
            help=f"drop `{setting}`, or pad the input to a fixed shape",
            witness="static_shape" if setting == "dynamic=False" else "automatic_off",
            wrapper=wrapper,
            exceeds_limit=sizes.exceeds_limit(sizes.sure_count(size), wrapper, context),
            unless=lambda: bool(size.loop and size.loop.resets),
        )
