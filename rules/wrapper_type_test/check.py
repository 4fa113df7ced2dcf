from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    compile_in_place,
    events,
    module_wrappers,
    options_of,
    values,
    walk,
    wrapper_name,
)

rule = Rule()


def _help(context: Context) -> str:
    name = wrapper_name(context)
    return f'ask the original module: `getattr({name}, "_orig_mod", {name})`'


def _report(message: str, witness: str, wrapper: values.Compiled, context: Context) -> None:
    fix = partial(compile_in_place, wrapper)
    context.report(
        context.node, message, help=_help(context), witness=witness, wrapper=wrapper, fix=fix
    )


def _class_of_wrapper(value: values.Value) -> values.Compiled | None:
    """Return the wrapper, for its class or for anything that was read from its class."""
    while isinstance(value, values.Opaque) and value.parent is not None:
        if value.name == "__class__" and isinstance(value.parent, values.Compiled):
            return value.parent
        value = value.parent
    return None


@rule.eager("builtins.isinstance")
def check_isinstance(call: events.LibraryCall, context: Context) -> None:
    wanted = call.argument(1)
    listed = wanted.items if isinstance(wanted, values.Series) else [wanted]
    classes = [cls for cls in listed if isinstance(cls, values.Class)]
    if len(classes) < len(listed) or any(cls.name == "torch.nn.Module" for cls in classes):
        return
    for wrapper in module_wrappers(call.argument(0), context):
        for module in options_of(wrapper.target, values.Instance):
            for cls in classes:
                if cls in module.cls.ancestors or cls.name in module.cls.external_bases:
                    message = f"a compiled `{cls.name}` is no longer an instance of that class"
                    _report(message, "isinstance", wrapper, context)


@rule.eager()
def check_comparison(compared: events.Comparing, context: Context) -> None:
    assert isinstance(context.node, cst.Comparison)
    is_named = isinstance(compared.right, values.Class | values.Constant | values.Series)
    for part in walk(context.node.left) if is_named and context.has_wrappers else ():
        wrapper = _class_of_wrapper(context.value(part))
        if wrapper is not None and "Optimized" not in context.code():
            message = "the class of a compiled module is `OptimizedModule`, not its own"
            _report(message, "isinstance", wrapper, context)


@rule.eager("inspect.signature", "inspect.getfullargspec")
def check_signature(call: events.LibraryCall, context: Context) -> None:
    given = call.argument(0)
    wrapper, witness = _class_of_wrapper(given), "signature"
    if isinstance(given, values.Partial) and not given.arguments.values():
        wrapper, witness = (
            next(iter(module_wrappers(given.function, context)), None),
            "forward_signature",
        )
    if wrapper is not None:
        message = "the `forward` of a compiled module has the wrapper's signature, not its own"
        _report(message, witness, wrapper, context)
