from dynamolint.api import Context, Rule, constant_of, events

rule = Rule()


@rule.traced()
def check_call(call: events.DistributedCall, context: Context) -> None:
    is_sharded = call.how == "fully_shard"
    # These flags ask for the experimental ways to trace through the hooks.
    flag = "skip_fsdp_hooks" if is_sharded else "optimize_ddp"
    mode = context.switch(f"torch._dynamo.config.{flag}")
    is_traced = mode is not None and (
        is_sharded or "python_reducer" in str(constant_of(mode.value))
    )
    if context.fullgraph and not is_traced and not call.is_flattened:
        context.report(
            call.wrapper.site,
            f"`{call.how}` breaks the graph around its module, which `fullgraph=True` forbids",
            help="compile each block before sharding or wrapping it, or drop `fullgraph=True`",
            witness="sharded" if is_sharded else "wrapped",
            wrapper=call.wrapper,
            via=(call.site, call.how),
        )
