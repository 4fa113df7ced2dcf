from functools import partial

from dynamolint.api import (
    Context,
    Rule,
    argument_name,
    compile_in_place,
    defining_class,
    events,
    owner_name,
    values,
)

rule = Rule()


def _report(
    wrapper: values.Compiled, message: str, help: str, witness: str, context: Context
) -> None:
    via = (wrapper.bypass[1], f".{wrapper.bypass[0]}()") if wrapper.bypass else None
    context.report(
        wrapper.site,
        message,
        help=help,
        witness=witness,
        wrapper=wrapper,
        via=via,
        unless_called=True,
        fix=partial(compile_in_place, wrapper),
    )


@rule.eager()
def check_fate(fate: events.WrapperFate, context: Context) -> None:
    wrapper, target = fate.wrapper, fate.wrapper.target
    find_name = owner_name if wrapper.is_in_place else argument_name
    own = find_name(wrapper.site.node) or "module"
    if wrapper.is_unused and wrapper.is_discarded:
        message = "the result of `torch.compile` is thrown away, and the original stays uncompiled"
        help = f"assign the result, as in `{own} = torch.compile({own})`"
        _report(wrapper, message, help, "discarded", context)
    elif wrapper.is_unused and wrapper.bypass is not None:
        name = wrapper.bypass[0]
        message = f"only `{name}` is called on the compiled module, and that runs uncompiled"
        help = f"compile `forward` in place: `{own}.forward = torch.compile({own}.forward)`"
        _report(wrapper, message, help, "bypassed", context)
    elif wrapper.is_in_place and wrapper.bypass is not None and not wrapper.is_called:
        message = "only `forward` is called, and `.compile()` applies to calls of the module itself"
        _report(wrapper, message, f"call `{own}(...)`", "bypassed", context)
    elif isinstance(target, values.Instance) and _lacks_forward(target):
        message = f"`{target.cls.name}` has no `forward`, which is all that gets compiled"
        _report(wrapper, message, "compile the methods that are called", "bypassed", context)
    elif wrapper.is_in_place and isinstance(target, values.Instance) and _is_stock(target, context):
        context.report(
            wrapper.site,
            f"`.compile()` on a `{target.cls.name}` of torch's own layers makes no graph",
            help=f"use `{own} = torch.compile({own})`",
            witness="stock_container",
            wrapper=wrapper,
        )


def _lacks_forward(module: values.Instance) -> bool:
    is_plain = module.cls.external_bases in (
        ("torch.nn.Module",),
        ("torch.nn.ModuleList",),
        ("torch.nn.ModuleDict",),
    )
    has_own = any(
        defining_class(module.cls, name) or name in module.attributes
        for name in ("forward", "__call__")
    )
    return is_plain and not has_own and not module.is_unseen


def _is_stock(module: values.Instance, context: Context) -> bool:
    parts = context.descendants(module)
    held = module.contents
    is_known = not isinstance(held, values.Series) or all(
        isinstance(one, values.Instance) for one in filter(None, (*held.items, held.rest))
    )
    return is_known and all(
        isinstance(p, values.Instance) and p.cls.definition is None for p in parts
    )
