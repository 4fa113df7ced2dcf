from dynamolint.api import Context, Rule, events, sizes

rule = Rule()


@rule.traced()
def check_use(use: events.SizeUse, context: Context) -> None:
    size, loop = use.size, use.size.loop
    # A static shape is compiled anew whatever the code does with it.
    if loop and sizes.changes_often(size) and not sizes.why_static(context.wrapper, context):
        context.report(
            context.node,
            f"{use.role} is a size that differs from call to call, so each call is compiled anew",
            help="use an operator on the whole tensor, or compile only the body of the loop",
            witness="steps",
            via=(loop.site, "changes in this loop"),
            exceeds_limit=sizes.exceeds_limit(sizes.sure_count(size), context.wrapper, context),
            unless=lambda: loop.resets,
        )
