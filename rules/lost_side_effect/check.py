import libcst as cst

from dynamolint.api import Context, Rule, dotted_name, events, owner_name, ticked, values, walk

rule = Rule()


def _stores_something(node: cst.CSTNode) -> bool:
    for part in walk(node):
        if isinstance(part, cst.AssignTarget | cst.AugAssign) and not isinstance(
            part.target, cst.Name
        ):
            return True
        if isinstance(part, cst.Attribute) and part.attr.value in ("append", "extend", "update"):
            return True
    return False


@rule.traced()
def check_guarded_hook(node: cst.If, context: Context) -> None:
    region, hook_body = context.region("hook"), context.function
    if region is None or hook_body is None:
        return
    if not any(context.value(part) is values.COMPILING for part in walk(node.test)):
        return
    returns_early = any(isinstance(part, cst.Return) for part in walk(node.body))
    is_taken = not any(isinstance(part, cst.UnaryOperation) for part in walk(node.test))
    skipped = hook_body if is_taken and returns_early else node.orelse if is_taken else node.body
    if skipped and _stores_something(skipped) and not (is_taken and _stores_something(node.body)):
        context.report(
            node.test,
            "this hook skips its work while compiling, and the compiled code never runs it again",
            help="remove the guard, so that the store is traced",
            witness="guarded_hook",
        )


@rule.traced("dict.move_to_end")
def check_reordering(call: events.LibraryCall, context: Context) -> None:
    if call.receiver is not None and context.outlives_call(call.receiver):
        context.report(
            context.node,
            "the new order from `move_to_end` does not reach the caller's dict",
            help=f"reorder {ticked(owner_name(context.node), 'the dict')} in the caller",
            witness="move_to_end",
        )


def _check_checkpoint(changed: values.Value | None, context: Context) -> None:
    region = context.region("checkpoint")
    if region is None or not isinstance(changed, values.Mutable):
        return
    if context.is_made_during(changed, region):
        return
    target = dotted_name(context.node) or owner_name(context.node)
    is_skipped = context.flag("skip_fwd_side_effects_in_bwd_under_checkpoint")
    context.report(
        context.node,
        "a checkpointed function changes something that outlives it",
        help=f"change {ticked(target, 'it')} before or after the checkpointed call",
        witness="skipped_in_recomputation" if is_skipped else "under_checkpoint",
    )


@rule.traced()
def check_store(
    store: events.AttributeStore | events.ItemStore | events.VariableStore, context: Context
) -> None:
    if not isinstance(store.owner, values.Opaque):  # that may be a tensor
        _check_checkpoint(store.owner, context)


@rule.traced("list.append", "list.extend")
def check_append(call: events.LibraryCall, context: Context) -> None:
    _check_checkpoint(call.receiver, context)
