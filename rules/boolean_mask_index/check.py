from functools import partial

from dynamolint.api import Context, Rule, events, is_unknown, options_of, values

from .fixes import fixed_shape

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
        context.report(
            context.node,
            "a boolean mask selects a number of elements that depends on the data",
            help="keep the full shape, and mask with `torch.where`",
            witness="update" if load.is_update else "read",
            fix=partial(fixed_shape, context),
        )
