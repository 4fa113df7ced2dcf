from functools import partial

from dynamolint.api import (
    Context,
    Rule,
    compile_in_place,
    defining_class,
    events,
    module_wrappers,
    options_of,
    values,
    wrapper_name,
)

rule = Rule()


def _report(value: values.Value, verb: str, witness: str, context: Context) -> None:
    for wrapper in module_wrappers(value, context):
        name, message = wrapper_name(context), f"a compiled module cannot be {verb}"
        context.report(
            context.node,
            message,
            help=f'use the original module: `getattr({name}, "_orig_mod", {name})`',
            witness=witness,
            wrapper=wrapper,
            fix=partial(compile_in_place, wrapper),
        )


@rule.eager()
def check_index(load: events.ItemLoad, context: Context) -> None:
    _report(load.owner, "indexed", "index", context)


@rule.eager()
def check_iteration(loop: events.Iteration, context: Context) -> None:
    _report(loop.iterable, "iterated over", "index", context)


@rule.eager("builtins.len")
def check_length(call: events.LibraryCall, context: Context) -> None:
    _report(call.argument(0), "given to `len`", "length", context)


@rule.eager()
def check_truth(test: events.TruthTest, context: Context) -> None:
    for wrapper in module_wrappers(test.value, context):
        modules = options_of(wrapper.target, values.Instance)
        if not any(one.contents or defining_class(one.cls, "__len__") for one in modules):
            context.report(
                context.node,
                "the truth of a compiled module is taken, which asks for its length",
                help=f"test `{wrapper_name(context)} is not None`",
                witness="truth",
                wrapper=wrapper,
                fix=partial(compile_in_place, wrapper),
            )
