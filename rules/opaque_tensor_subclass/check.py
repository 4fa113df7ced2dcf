from dynamolint.api import (
    TENSOR_ATTRIBUTES,
    Context,
    Rule,
    defining_class,
    events,
    on_operands,
    values,
)

rule = Rule()

_TENSORS = frozenset({"torch.Tensor", "torch.nn.Parameter"})


def _subclass(value: values.Value) -> values.Class | None:
    """Return the class of a tensor, if all that it adds to torch's can be read."""
    if type(value) is not values.Instance:
        return None
    bases = value.cls.external_bases
    return value.cls if bases and _TENSORS.issuperset(bases) else None


@rule.traced()
def check_attribute(load: events.AttributeLoad, context: Context) -> None:
    cls = _subclass(load.owner)
    if cls is None or load.name in TENSOR_ATTRIBUTES or defining_class(cls, load.name):
        return
    owner = defining_class(cls, "__getattr__")
    fallback = owner.attributes["__getattr__"] if owner else None
    is_inside = isinstance(fallback, values.Function) and fallback.node is context.function
    if fallback and not is_inside and not load.name.startswith("__"):
        context.report(
            context.node,
            f"`{load.name}` is read from `{cls.name}`, a tensor subclass with `__getattr__`",
            help="replace `__getattr__` by plain attributes or properties",
            witness="fallback",
        )


@on_operands(rule)
def check_operand(value: values.Value, context: Context) -> None:
    cls = _subclass(value)
    if cls is None or not defining_class(cls, "__torch_dispatch__"):
        return
    if not defining_class(cls, "__tensor_flatten__"):
        context.report(
            context.node,
            f"`{cls.name}` has `__torch_dispatch__`, but no `__tensor_flatten__`",
            help="add `__tensor_flatten__` and `__tensor_unflatten__`, or pass the inner tensor",
            witness="dispatch",
        )
