from dynamolint.api import Context, Rule, events, is_module, options_of, underlying, values

rule = Rule()


@rule.traced()
def check_read(load: events.AttributeLoad, context: Context) -> None:
    scalar, wrapper = load.value, context.wrapper
    if not isinstance(scalar, values.Scalar) or scalar.varies is None or scalar.kind == "float":
        return
    if wrapper is None or not wrapper.is_in_loop or not is_module(load.owner):
        return
    target = (
        wrapper.target.receiver if isinstance(wrapper.target, values.Bound) else underlying(wrapper)
    )
    blocks = options_of(target, values.Instance)
    if blocks and all(context.is_made_during(block, scalar.varies) for block in blocks):
        context.report(
            context.node,
            f"`{context.code()}` differs from block to block, so each block is compiled anew",
            help=f"make `{context.code()}` a buffer, or compile the whole model at once",
            witness="layer_index",
            via=(scalar.varies.site, "changes in this loop"),
        )
