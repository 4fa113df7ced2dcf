from functools import partial

from dynamolint.api import Context, Rule, events, is_unknown, options_of, values

from .fixes import fixed_shape
from .help import for_mask

rule = Rule()


def _is_mask(index: values.Value, owner: values.Value) -> bool:
    if any(tensor.dtype == "bool" for tensor in options_of(index, values.Tensor)):
        return True
    if isinstance(index, values.Array) and index.is_boolean:
        return True
    # A comparison of unknown values may be a plain truth value, which indexes a list.
    return values.COMPARISON in index.options and not isinstance(owner, values.Series)


@rule.traced()
def check_read(load: events.ItemLoad, context: Context) -> None:
    owner = load.owner
    may_be_tensor = any(
        isinstance(one, values.Tensor | values.Array) or is_unknown(one) for one in owner.options
    )
    if not may_be_tensor or not any(_is_mask(index, owner) for index in load.indices):
        return
    if not context.flag("capture_dynamic_output_shape_ops"):
        written = (
            getattr(part.slice, "value", None) for part in getattr(context.node, "slice", ())
        )
        mask = next((one for one in written if one and _is_mask(context.value(one), owner)), None)
        context.report(
            context.node,
            "a boolean mask selects a number of elements that depends on the data",
            help=for_mask(mask, context, is_update=load.is_update),
            witness="update" if load.is_update else "read",
            fix=partial(fixed_shape, context),
        )
