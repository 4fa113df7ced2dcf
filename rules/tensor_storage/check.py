import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    argument_name,
    events,
    facts,
    options_of,
    owner_name,
    ticked,
    values,
)

rule = Rule()


@rule.traced("torch.Tensor.resize_", "torch.Tensor.resize_as_")
def check_resize(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` resizes a tensor in place"
    help = f"slice, pad or reshape {ticked(owner_name(context.node), 'it')}, and keep the result"
    context.report(context.node, message, help=help, witness="resize")


@rule.traced(*(f"torch.Tensor.{verb}_" for verb in ("squeeze", "unsqueeze", "t", "transpose")))
def check_reshaped_input(call: events.LibraryCall, context: Context) -> None:
    method = context.node.func if isinstance(context.node, cst.Call) else None
    name = method.value if isinstance(method, cst.Attribute) else None
    is_given = isinstance(call.receiver, values.Tensor) and not facts.INTERMEDIATE.of(call.receiver)
    if is_given and isinstance(name, cst.Name) and context.is_argument_of_call(name):
        message = f"`{call.verb}` changes the shape of an input of the graph"
        help = f"use `{name.value} = {name.value}.{call.verb[:-1]}(...)`"
        context.report(context.node, message, help=help, witness="input_reshaped")


@rule.traced()
def check_address(test: events.TruthTest, context: Context) -> None:
    if any(scalar.origin == "address" for scalar in options_of(test.value, values.Scalar)):
        context.report(
            context.node,
            "a branch depends on the address of a tensor",
            help="compare the tensors with `is`, or decide in the caller",
            witness="data_pointer",
        )


@rule.traced("torch.Tensor.to_sparse*", "torch.sparse_*_tensor", "torch.sparse.*Tensor")
def check_sparse(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` makes a sparse tensor in compiled code"
    help = "use dense tensors, or `index_add` over the indices"
    context.report(context.node, message, help=help, witness="sparse")


@rule.traced("torch.nn.utils.rnn.pack_*sequence")
def check_packed(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` packs sequences in compiled code"
    help = f"keep the padding of {ticked(argument_name(context.node), 'the batch')}, and mask it"
    context.report(context.node, message, help=help, witness="packed")


@rule.traced("torch.nested.nested_tensor", "torch.nested.as_nested_tensor")
def check_nested(call: events.LibraryCall, context: Context) -> None:
    if "layout" not in call.arguments.keywords:
        message = "a nested tensor with the strided layout is made in compiled code"
        context.report(
            context.node, message, help="pad the tensors, and stack them", witness="nested"
        )
