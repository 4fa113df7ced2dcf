from dynamolint.api import Context, Rule, events, truth

rule = Rule()

# Dynamo rewrites these. Each has the position of its `async_op`.
_TRACEABLE = {
    "all_reduce": 3,
    "all_gather": 3,
    "all_gather_single": 3,
    "all_gather_into_tensor": 3,
    "_all_gather_base": 3,
    "reduce_scatter": 4,
    "reduce_scatter_single": 4,
    "reduce_scatter_tensor": 4,
    "_reduce_scatter_base": 4,
    "all_to_all_single": 5,
}
_UNTRACEABLE = (
    *("broadcast", "reduce", "gather", "scatter", "all_to_all", "barrier", "all_*_coalesced"),
    *("send", "recv", "send_object_list", "recv_object_list", "new_group", "new_subgroups"),
    *("init_process_group", "destroy_process_group", "tensor.distribute_tensor"),
)
_DIFFERENTIABLE = ("all_*", "broadcast", "gather", "scatter", "reduce", "reduce_scatter")
_FUNCTIONAL = {"broadcast": "broadcast", "all_to_all": "all_to_all_single"}
_FUNCTIONAL_WITH_GRADIENT = {
    "all_gather": "all_gather_tensor_autograd",
    "reduce_scatter": "reduce_scatter_tensor_autograd",
    "all_to_all": "all_to_all_single_autograd",
    "all_to_all_single": "all_to_all_single_autograd",
}


def _help(call: events.LibraryCall, functional: str | None = None) -> str:
    outside = f"call `{call.verb}` in the caller, before or after the compiled code"
    if functional is None:
        return outside
    return f"use `{functional}` of `torch.distributed._functional_collectives`, or {outside}"


def _report(call: events.LibraryCall, witness: str, help: str, context: Context) -> None:
    context.report(context.node, f"Dynamo cannot trace `{call.name}`", help=help, witness=witness)


@rule.traced(*(f"torch.distributed.{verb}" for verb in _TRACEABLE))
def check_traceable(call: events.LibraryCall, context: Context) -> None:
    if truth(call.argument(_TRACEABLE[call.verb], "async_op")):
        context.report(
            context.node,
            f"Dynamo cannot trace `{call.verb}` with `async_op=True`",
            help="drop `async_op` and the `wait()`: the graph waits where the result is first used",
            witness="with_handle",
        )
    elif call.verb == "reduce_scatter":
        _report(call, "scatter_of_list", "use `reduce_scatter_tensor`", context)


@rule.traced(*(f"torch.distributed.{verb}" for verb in _UNTRACEABLE))
def check_untraceable(call: events.LibraryCall, context: Context) -> None:
    if "()" not in call.name:
        help = _help(call, _FUNCTIONAL.get(call.verb))
        _report(call, "no_traceable_form", help, context)


@rule.traced(*(f"torch.distributed.{verb}" for verb in ("isend", "irecv", "batch_isend_irecv")))
def check_started(call: events.LibraryCall, context: Context) -> None:
    if not context.flag("enable_p2p_compilation"):
        _report(call, "with_handle", _help(call), context)


@rule.traced(
    *(f"torch.distributed.{verb}_object" for verb in ("all_gather", "gather")),
    *(f"torch.distributed.{verb}_object_list" for verb in ("broadcast", "scatter")),
    "torch.distributed.monitored_barrier",
)
def check_objects(call: events.LibraryCall, context: Context) -> None:
    _report(call, "of_objects", _help(call), context)


@rule.traced(*(f"torch.distributed.nn.functional.{verb}" for verb in _DIFFERENTIABLE))
def check_differentiable(call: events.LibraryCall, context: Context) -> None:
    if "()" not in call.name:
        _report(
            call, "differentiable", _help(call, _FUNCTIONAL_WITH_GRADIENT.get(call.verb)), context
        )
