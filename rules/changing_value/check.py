import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Site,
    arguments_at,
    constant_of,
    events,
    is_module,
    merged_history,
    operator,
    options_of,
    values,
)

rule = Rule()

_AS_TENSOR = "pass it as a tensor"


def _changing(value: values.Value) -> values.Scalar | None:
    """Return a scalar that differs from one call of the compiled code to the next."""
    changing = (one for one in options_of(value, values.Scalar) if one.varies)
    return next((one for one in changing if one.varies and one.varies.is_running), None)


def _report(scalar: values.Scalar, what: str, witness: str, help: str, context: Context) -> None:
    assert scalar.varies is not None
    # One changing value is one cause, however often the compiled code goes on to use it.
    reported = context.memory(dict[object, cst.CSTNode])
    if (
        reported.setdefault((scalar.varies.site, scalar.kind, witness), context.node)
        is context.node
    ):
        context.report(
            context.node,
            f"{what} differs from call to call, so each call is compiled anew",
            help=help,
            witness=witness,
            via=(scalar.varies.site, "changes in this loop"),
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
            scalar, f"the string {what}", "string", "encode it as a tensor in the caller", context
        )
    elif context.option("dynamic") is False:
        help = f"{_AS_TENSOR}, or drop `dynamic=False`"
        _report(scalar, f"under `dynamic=False`, {what}", "static_number", help, context)
    elif scalar.kind == "int" and owner is not None and is_module(owner):
        _report(scalar, what, "module_attribute", "store it as a tensor", context)
    elif scalar.kind == "int" and isinstance(node, cst.Name) and context.is_global(node):
        _report(scalar, f"the global {what}", "global_integer", "store it as a tensor", context)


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
        _report(scalar, "this index", "loop_bound", "pick the item in the caller", context)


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
                help="define the class once, at the top level of the module",
                witness="fresh_class",
                wrapper=call.invocation.wrapper,
            )


@rule.eager()
def check_shape(call: events.CompiledCall, context: Context) -> None:
    history, wrapper = merged_history(call.arguments.values()), call.invocation.wrapper
    is_static = constant_of(wrapper.keywords.get("dynamic")) is False
    if is_static and history and history.size_varies and history.size_varies.is_running:
        context.report(
            context.node,
            "under `dynamic=False`, each new shape of this input is compiled anew",
            help="drop `dynamic=False`, or pad the input to a fixed shape",
            witness="static_shape",
            wrapper=wrapper,
        )
