from dynamolint.api import Context, Rule, events, is_module, tensors_in, values

rule = Rule()


@rule.traced("copy.deepcopy")
def check_copy(call: events.LibraryCall, context: Context) -> None:
    given = call.argument(0)
    held = [
        part
        for table in given.options
        if isinstance(table, values.Table)
        for part in table.entries.values()
    ]
    has_data = tensors_in([given, *held]) or any(map(is_module, given.options))
    context.report(
        context.node,
        "`copy.deepcopy` is called in compiled code",
        help="use `.clone()` on a tensor, and rebuild a container with a comprehension",
        witness="tensor" if has_data else "container",
    )
