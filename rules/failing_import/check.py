from dynamolint.api import Context, Rule, events

rule = Rule()


@rule.traced()
def check_import(failure: events.FailingImport, context: Context) -> None:
    context.report(
        context.node,
        "Dynamo gives up at an import that fails, although the error is caught",
        help="try the import at the top of the file, and test what it left",
        witness="optional",
    )
