import libcst as cst

from dynamolint.api import Context, Rule, events, facts, options_of, values

rule = Rule()


@rule.traced("torch.Tensor.resize_", "torch.Tensor.resize_as_")
def check_resize(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.verb}` resizes a tensor in place"
    context.report(context.node, message, help="slice, pad or reshape it", witness="resize")


@rule.traced(*(f"torch.Tensor.{verb}_" for verb in ("squeeze", "unsqueeze", "t", "transpose")))
def check_reshaped_input(call: events.LibraryCall, context: Context) -> None:
    method = context.node.func if isinstance(context.node, cst.Call) else None
    name = method.value if isinstance(method, cst.Attribute) else None
    is_given = isinstance(call.receiver, values.Tensor) and not facts.INTERMEDIATE.of(call.receiver)
    if is_given and isinstance(name, cst.Name) and context.is_argument_of_call(name):
        message = f"`{call.verb}` changes the shape of an input of the graph"
        help = f"use `{call.verb[:-1]}`, and keep its result"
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
    context.report(context.node, message, help="keep the padding, and mask it", witness="packed")


@rule.traced("torch.nested.nested_tensor", "torch.nested.as_nested_tensor")
def check_nested(call: events.LibraryCall, context: Context) -> None:
    if "layout" not in call.arguments.keywords:
        message = "a nested tensor with the strided layout is made in compiled code"
        context.report(
            context.node, message, help="pad the tensors, and stack them", witness="nested"
        )
