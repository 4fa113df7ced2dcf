from functools import partial

from dynamolint.api import (
    Context,
    Rule,
    argument_name,
    events,
    facts,
    options_of,
    owner_name,
    ticked,
    truth,
    values,
)

from .fixes import as_detach, without_assignment, without_call, without_keyword, without_retaining

rule = Rule()


def _help(owner: values.Value | None, flag: values.Value, context: Context) -> str:
    name = owner_name(context.node)
    parameters = [one for one in options_of(owner, values.Tensor) if facts.PARAMETER.of(one)]
    if truth(flag) is False and any(map(facts.INTERMEDIATE.of, parameters)):
        return f"keep {ticked(name, 'it')} in a buffer, which needs no gradient"
    if parameters or isinstance(owner, values.Instance):
        return f"freeze or unfreeze {ticked(name, 'it')} before the compiled call"
    if truth(flag) is False:
        return f"use `{name or ''}.detach()`"
    return (
        f"drop it if nothing needs the gradient of {ticked(name, 'this tensor')}, "
        "or else set it on an input before the compiled call"
    )


@rule.traced("torch.Tensor.requires_grad_", "torch.nn.Module.requires_grad_")
def check_call(call: events.LibraryCall, context: Context) -> None:
    flag = call.arguments.get(0, "requires_grad") or values.TRUE
    if truth(flag) is not False or isinstance(call.receiver, values.Instance):
        context.report(
            context.node,
            "`requires_grad_()` is called in compiled code",
            help=_help(call.receiver, flag, context),
            witness="requires_grad_call",
            fix=partial(without_call, context),
        )


@rule.traced()
def check_assignment(store: events.AttributeStore, context: Context) -> None:
    if store.name == "requires_grad" and not options_of(store.owner, values.Instance):
        context.report(
            context.node,
            "`requires_grad` is set in compiled code",
            help=_help(store.owner, store.value, context),
            witness="requires_grad_assignment",
            fix=partial(without_assignment, context),
        )


@rule.traced("torch.Tensor.retain_grad")
def check_retain(call: events.LibraryCall, context: Context) -> None:
    name = owner_name(context.node)
    context.report(
        context.node,
        "`retain_grad()` is called in compiled code",
        help=f"remove it if nothing reads `{name or ''}.grad`, or end the compiled code here",
        witness="retain_grad",
        fix=partial(without_retaining, context),
    )


@rule.traced("torch.*")
def check_creation(call: events.LibraryCall, context: Context) -> None:
    is_factory = call.receiver is None and call.verb not in ("Parameter", "Variable")
    asked = call.arguments.keywords.get("requires_grad", values.FALSE)
    # Such as `self.training`, which is true in a part of every normal run.
    is_sometimes = isinstance(asked, values.Scalar) and asked.origin == "round"
    if is_factory and (truth(asked) or is_sometimes):
        context.report(
            context.node,
            "a tensor is created with `requires_grad=True` in compiled code",
            help=f"drop `requires_grad` from `{call.verb}` if nothing needs its gradient, "
            "or else pass the tensor in",
            witness="creation",
            fix=partial(without_keyword, context),
        )


@rule.traced("torch.autograd.Variable")
def check_variable(call: events.LibraryCall, context: Context) -> None:
    context.report(
        context.node,
        "Dynamo cannot trace the obsolete `Variable`",
        help=f"use `{argument_name(context.node) or ''}.detach()`, which is what it does",
        witness="variable",
        fix=partial(as_detach, context),
    )
