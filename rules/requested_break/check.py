from dynamolint.api import Context, Rule, events

rule = Rule()


def _report(what: str, context: Context) -> None:
    if (ban := context.ban) and ban.rule == "requested-break":
        message = f"{what} asks for a graph break, which raises because {ban.reason}"
        help = "remove the request, or move it out of that code"
        context.report(context.node, message, help=help, witness=ban.witness)
    elif context.fullgraph:
        context.report(
            context.node,
            f"{what} asks for a graph break, which `fullgraph=True` forbids",
            help="remove the request, or compile without `fullgraph=True`",
            witness="disabled_callee",
        )
    elif context.site.source.is_foreign:  # its user has not asked for it, and may not know
        help = "compile the parts around it"
        message = f"{what} breaks the graph on purpose"
        context.report(context.node, message, help=help, witness="disabled_in_library")


@rule.traced()
def check_disabled(call: events.UntracedCall, context: Context) -> None:
    if call.function.breaks:
        _report("a function under `torch.compiler.disable`", context)


@rule.traced()
def check_disallowed(call: events.TreatedCall, context: Context) -> None:
    if call.treatment.kind == "disallowed":
        _report(f"`disallow_in_graph` on `{call.name}`", context)


@rule.traced(
    *(f"torch._dynamo.{verb}" for verb in ("graph_break", "skip_frame", "step_unsupported"))
)
def check_break(call: events.LibraryCall, context: Context) -> None:
    _report(f"`{call.verb}()`", context)
