from dynamolint.api import (
    TRACEABLE_NUMPY,
    Context,
    Rule,
    dotted_name,
    events,
    facts,
    is_single_draw,
    options_of,
    values,
)

rule = Rule()

_IN_TORCH = (
    dict.fromkeys(("random", "rand", "uniform", "random_sample"), "rand")
    | dict.fromkeys(("gauss", "normalvariate", "normal", "randn", "standard_normal"), "randn")
    | dict.fromkeys(("randint", "randrange"), "randint")
    | dict.fromkeys(("shuffle", "sample", "permutation"), "randperm")
    | dict.fromkeys(("choice", "choices"), "multinomial")
)
_PYTHON_WITNESSES = dict.fromkeys(
    ("random", "uniform", "randint", "randrange"), "python_draw"
) | dict.fromkeys(("shuffle", "sample"), "python_shuffle")


def _help(call: events.LibraryCall, context: Context) -> str:
    callee = dotted_name(getattr(context.node, "func", None)) or call.verb
    if "seed" in call.verb or call.verb.endswith(("state", "fork_rng")):
        return (
            f"call `{callee}` before the compiled call, or if it must come here, "
            "exclude this function with `torch.compiler.disable`"
        )
    outside = f"call `{callee}` in the caller and pass the result in as a tensor"
    return (
        f"use `torch.{_IN_TORCH[call.verb]}`, or {outside}" if call.verb in _IN_TORCH else outside
    )


@rule.traced("random.[a-z]*", "random.Random().*")
def check_python(call: events.LibraryCall, context: Context) -> None:
    witness = _PYTHON_WITNESSES.get(call.verb, "python_choice")
    message = f"Dynamo does not trace `random.{call.verb}` as Python runs it"
    context.report(context.node, message, help=_help(call, context), witness=witness)


@rule.traced()
def check_branch(test: events.TruthTest, context: Context) -> None:
    for number in options_of(test.value, values.Scalar):
        if number.origin == "random" and (draw := facts.DRAWN_AT.of(number)):
            message = "a branch depends on this draw, which Dynamo cannot follow"
            help = (
                f"decide `{context.code()}` in the caller and pass the answer in, "
                "or use `torch.rand(())` and `torch.where`"
            )
            context.report(draw, message, help=help, witness="python_branch")


@rule.traced("numpy.random.*")
def check_numpy(call: events.LibraryCall, context: Context) -> None:
    if context.setting("use_numpy_random_stream") and call.name in TRACEABLE_NUMPY:
        message = f"under `use_numpy_random_stream`, Dynamo does not trace `{call.name}`"
        context.report(context.node, message, help=_help(call, context), witness="numpy_stream")
    elif (
        call.name in TRACEABLE_NUMPY
        and call.verb not in ("seed", "choice")
        and not is_single_draw(call)
    ):
        message = f"`{call.name}` draws from torch's stream here, and ignores NumPy's seed"
        context.report(context.node, message, help=_help(call, context), witness="numpy_array")
    else:
        message = f"Dynamo cannot trace this call of `{call.name}`"
        context.report(context.node, message, help=_help(call, context), witness="numpy_number")


@rule.traced(
    "torch.manual_seed",
    "torch.seed",
    "torch.cuda.manual_seed*",
    "torch.[gs]et_rng_state",
    "torch.cuda.[gs]et_rng_state",
    "torch.fork_rng",
)
def check_seed(call: events.LibraryCall, context: Context) -> None:
    message = f"`{call.name}` is called in compiled code"
    context.report(
        context.node,
        message,
        help=_help(call, context),
        witness="seed",
    )


@rule.traced("torch.*")
def check_generator(call: events.LibraryCall, context: Context) -> None:
    given = call.arguments.keywords.get("generator")
    is_used = given is not None and any(
        generator.made_by.startswith("torch.Generator") and context.outlives_call(generator)
        for generator in options_of(given, values.Opaque)
    )
    if call.name == "torch.Generator" or is_used:
        message = "Dynamo cannot trace a `torch.Generator`"
        help = "draw in the caller and pass the tensor in, or use the default generator"
        context.report(context.node, message, help=help, witness="generator")


@rule.traced("torch.Tensor.random_")
def check_in_place(call: events.LibraryCall, context: Context) -> None:
    message = "Dynamo cannot trace `random_`"
    context.report(
        context.node, message, help="use `torch.randint_like`", witness="random_in_place"
    )
