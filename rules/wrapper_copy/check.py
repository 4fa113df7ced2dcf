from collections.abc import Iterator

from dynamolint.api import (
    Context,
    Rule,
    argument_name,
    events,
    is_module,
    module_wrappers,
    options_of,
    ticked,
    values,
    wrapper_name,
)

rule = Rule()


def _compiled_attributes(
    value: values.Value, context: Context
) -> Iterator[tuple[str, values.Compiled]]:
    """Yield the compiled functions and methods that an object, or a module below it, holds."""
    if not context.has_wrappers:
        return
    for holder in (part for option in value.options for part in context.descendants(option)):
        for name, held in holder.attributes.items() if isinstance(holder, values.Object) else ():
            yield from (
                (name, one) for one in options_of(held, values.Compiled) if not is_module(one)
            )


@rule.eager("copy.deepcopy")
def check_copy(call: events.LibraryCall, context: Context) -> None:
    for name, wrapper in _compiled_attributes(call.argument(0), context):
        is_method = isinstance(wrapper.target, values.Bound | values.Method) or name == "forward"
        if is_method:
            context.report(
                context.node,
                f"the copy's compiled `{name}` still runs on the original's weights",
                help=f"copy {ticked(argument_name(context.node), 'the module')} "
                f"before compiling its `{name}`",
                witness="copied_method",
                wrapper=wrapper,
            )


@rule.eager("pickle.dump", "pickle.dumps", "torch.save")
def check_pickle(call: events.LibraryCall, context: Context) -> None:
    given = call.argument(0, "obj")
    held = [part for table in options_of(given, values.Table) for part in table.entries.values()]
    for value in (given, *held):
        for wrapper in module_wrappers(value, context):
            help = f"pickle `{wrapper_name(context)}._orig_mod`, or its `state_dict()`"
            message = "a compiled module is pickled"
            context.report(
                context.node, message, help=help, witness="pickled_wrapper", wrapper=wrapper
            )
        for name, wrapper in _compiled_attributes(value, context):
            help = "pickle its `state_dict()`, or pickle it before compiling"
            message = f"an object with a compiled `{name}` cannot be pickled"
            context.report(
                context.node, message, help=help, witness="pickled_method", wrapper=wrapper
            )


@rule.eager()
def check_second_compile(made: events.Compilation, context: Context) -> None:
    if any(inner.is_copy for inner in options_of(made.wrapper.target, values.Compiled)):
        context.report(
            context.node,
            "a copy of a compiled module is compiled again",
            help="copy the original module, and compile that",
            witness="compiled_copy",
            wrapper=made.wrapper,
        )


@rule.eager(
    "torch.jit.trace", "torch.jit.trace_module", "torch.jit.script", "torch.fx.symbolic_trace"
)
def check_tracing(call: events.LibraryCall, context: Context) -> None:
    for wrapper in options_of(call.argument(0), values.Compiled):
        context.report(
            context.node,
            f"`{call.name}` cannot trace a compiled object",
            help=f"give `{call.verb}` what {ticked(argument_name(context.node), 'it')} "
            "was compiled from",
            witness="traced" if call.verb == "symbolic_trace" else "scripted",
            wrapper=wrapper,
        )
