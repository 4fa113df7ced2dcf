from dynamolint.api import Context, Rule, defining_class, events

rule = Rule()

_REVERSE_MODE = ("grad", "grad_and_value", "jacrev", "vjp", "hessian")


@rule.traced()
def check_apply(call: events.AutogradFunctionCall, context: Context) -> None:
    for transform in context.transforms:
        method, witness = (
            ("backward", "backward") if transform.name in _REVERSE_MODE else ("vmap", "vmap")
        )
        if transform.name in (*_REVERSE_MODE, "vmap") and defining_class(call.cls, method):
            context.report(
                context.node,
                f"Dynamo does not trace `{call.cls.name}.{method}` under `{transform.name}`",
                help=f"apply `{transform.name}` outside the compiled code",
                witness=witness,
                via=(transform.site, transform.name),
            )
