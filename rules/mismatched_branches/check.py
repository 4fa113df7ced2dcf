from dynamolint.api import Context, Rule, difference, events

rule = Rule()


@rule.traced()
def check_results(flow: events.ControlFlow, context: Context) -> None:
    aspect, words = difference(flow.first, flow.second) or ("", "")
    if aspect in ("count", "rank", "dtype"):
        is_cond = flow.operator == "torch.cond"
        subject = "the results of the two branches" if is_cond else "the carried and the new values"
        context.report(
            context.node,
            f"{subject} of `{flow.operator}` differ in {words}",
            help="convert or reshape one to match the other",
            witness="dtype",
        )
