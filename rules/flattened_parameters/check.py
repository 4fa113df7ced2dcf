from dynamolint.api import Context, Rule, Site, events, facts, options_of, values

rule = Rule()


def _report(at: Site, wrapper: values.Compiled, context: Context) -> None:
    context.report(
        at,
        "without `use_orig_params=True`, Dynamo leaves a module that this wraps to run eagerly",
        help="pass `use_orig_params=True`, or shard with `fully_shard`",
        witness="flattened",
        wrapper=wrapper,
    )


@rule.traced()
def check_compiled_wrapper(call: events.DistributedCall, context: Context) -> None:
    if call.is_flattened:
        _report(call.site, call.wrapper, context)


@rule.eager("torch.distributed.FullyShardedDataParallel")
def check_wrapped_compile(call: events.LibraryCall, context: Context) -> None:
    made = facts.DISTRIBUTED.of(call.result) if isinstance(call.result, values.Object) else None
    if made is None or not made.is_flattened:
        return
    given = call.argument(0, "module")
    in_place = map(facts.COMPILED_IN_PLACE.of, options_of(given, values.Object))
    for wrapper in (*options_of(given, values.Compiled), *filter(None, in_place)):
        _report(context.site, wrapper, context)
