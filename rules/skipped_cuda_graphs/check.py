import libcst as cst

from dynamolint.api import Context, Rule, events, facts, tensors_in, uses_cuda_graphs, values

rule = Rule()


def _would_use_cuda_graphs(context: Context) -> bool:
    """A call that has no input on a GPU has no CUDA graphs to lose."""
    if not uses_cuda_graphs(context.wrapper):
        return False
    return (context.device or "cuda").startswith("cuda")


@rule.traced("torch.*")
def check_cpu_tensor(call: events.LibraryCall, context: Context) -> None:
    if not _would_use_cuda_graphs(context) or not isinstance(call.result, values.Tensor):
        return
    if facts.DEVICE.of(call.result) == "cpu" and not any(
        facts.DEVICE.of(tensor) == "cpu" for tensor in tensors_in(call.operands)
    ):
        context.report(
            context.node,
            "a tensor on the CPU turns CUDA graphs off for this whole graph",
            help="keep it on the GPU, and move it after the compiled call",
            witness="cpu_tensor",
        )


def _check_mutation(target: cst.CSTNode, context: Context) -> None:
    tensor = context.value(target)
    if not _would_use_cuda_graphs(context) or not isinstance(target, cst.Name):
        return
    is_input = isinstance(tensor, values.Tensor) and not (
        facts.INTERMEDIATE.of(tensor) or facts.PARAMETER.of(tensor)
    )
    if (
        is_input
        and context.is_argument_of_call(target)
        and not context.project_uses("mark_static_address")
    ):
        context.report(
            context.node,
            f"changing the input `{target.value}` in place turns CUDA graphs off",
            help=f"return a new tensor, or keep `{target.value}` in a buffer of the module",
            witness="mutated_input",
        )


@rule.traced("torch.Tensor.*[a-z]_")
def check_method(call: events.LibraryCall, context: Context) -> None:
    if isinstance(context.node, cst.Call) and isinstance(context.node.func, cst.Attribute):
        _check_mutation(context.node.func.value, context)


@rule.traced()
def check_item(store: events.ItemStore, context: Context) -> None:
    if isinstance(context.node, cst.Subscript):
        _check_mutation(context.node.value, context)


@rule.traced()
def check_update(node: cst.AugAssign, context: Context) -> None:
    _check_mutation(node.target, context)
