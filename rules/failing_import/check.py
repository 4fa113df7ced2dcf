from dynamolint.api import Context, Rule, events

rule = Rule()


@rule.traced()
def check_import(failure: events.FailingImport, context: Context) -> None:
    context.report(
        context.node,
        "Dynamo gives up at an import that fails, although the error is caught",
        help=f"move `{context.code()}` and its `try` to the top of the file, and test a flag here",
        witness="optional",
    )
