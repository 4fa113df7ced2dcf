from dynamolint.api import Context, Rule, Site, events

rule = Rule()

_FLEX = "torch.nn.attention.flex_attention.flex_attention"


def _is_compiled_in(site: Site) -> str:
    return f"{site.source.path} compiles flex attention"


@rule.traced(_FLEX)
def note_compiled(call: events.LibraryCall, context: Context) -> None:
    if context.wrapper is not None:
        context.establish(_is_compiled_in(context.site))
        context.establish(_is_compiled_in(context.wrapper.site))


@rule.eager(_FLEX)
def check_eager(call: events.LibraryCall, context: Context) -> None:
    if context.is_in_script:
        context.report(
            context.node,
            "`flex_attention` is not compiled, and so builds the whole matrix of scores",
            help="call `torch.compile(flex_attention)`, or compile the code around it",
            witness="eager",
            unless=_is_compiled_in(context.site),
        )
