import libcst as cst

from dynamolint.api import Context, Rule, Site, events, facts, values

rule = Rule()


def _report(cause: str, context: Context) -> None:
    region = context.region("cache")
    function = region.subject if region else None
    if isinstance(function, values.Function) and isinstance(function.node, cst.FunctionDef):
        context.report(
            Site(function.source, function.node.name),
            f"tracing ignores the cache of `{function.name}`, so it {cause} on every call",
            help=f"call `{function.name}` outside the compiled code, and pass the result in",
            witness="lru_cache",
        )


@rule.traced(
    "torch.rand*",
    "torch.normal",
    "torch.bernoulli",
    "torch.multinomial",
    "torch.Tensor.normal_",
    "torch.Tensor.uniform_",
)
def check_draw(call: events.LibraryCall, context: Context) -> None:
    _report("draws new random numbers", context)


@rule.traced("torch.Tensor.*[a-z]_")
def check_mutation(call: events.LibraryCall, context: Context) -> None:
    cached = facts.CACHED_BY.of(call.receiver) if isinstance(call.receiver, values.Tensor) else None
    if cached is not None:
        context.report(
            context.node,
            f"tracing ignores the cache of `{cached.name}`, so this change to its result is lost",
            help=f"call `{cached.name}` outside the compiled code, and pass the result in",
            witness="mutated_result",
        )


@rule.traced("list.append")
def check_append(call: events.LibraryCall, context: Context) -> None:
    if call.receiver is not None and context.outlives_call(call.receiver):
        _report("repeats its side effect", context)


@rule.traced()
def check_count(
    store: events.AttributeStore | events.ItemStore | events.VariableStore, context: Context
) -> None:
    if store.is_update and context.outlives_call(store.owner):
        _report("repeats its side effect", context)
