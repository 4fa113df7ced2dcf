import libcst as cst

from dynamolint.api import Context, Rule, events, facts, sizes, values

rule = Rule()

_GIVE_WAY = "use `maybe_mark_dynamic`"


def _report(size: sizes.Size, what: str, witness: str, help: str, context: Context) -> None:
    if size.origin != "marked" or size.site is None or not context.is_of_this_call(size):
        return
    # Once the size is a constant, its later uses are no further cause.
    causes = context.memory(dict[object, cst.CSTNode])
    if causes.setdefault((size.site, size.call), context.node) is context.node:
        context.report(
            context.node,
            f"a size that is marked as dynamic {what}",
            help=f"{help}, or {_GIVE_WAY}",
            witness=witness,
            via=(size.site, "is marked here"),
        )


@rule.traced()
def check_use(use: events.SizeUse, context: Context) -> None:
    help = "use an operator on the whole tensor"
    _report(use.size, f"is {use.role}, which makes it a constant", "unrolled", help, context)


def _report_tie(size: sizes.Size, context: Context) -> None:
    help = "mark every input that shares this size"
    _report(size, "must equal a static one here", "tied", help, context)


@rule.traced()
def check_tie(tie: events.SizeTie, context: Context) -> None:
    if tie.other.is_static:
        _report_tie(tie.size, context)


@rule.traced()
def check_test(test: events.TruthTest, context: Context) -> None:
    compared = facts.TEST.of(test.value) if type(test.value) is values.Scalar else None
    if compared is None or compared.operator not in ("Equal", "NotEqual"):
        return
    size, other = sizes.size_of(test.value), compared.other
    is_asserted = type(test.statement) is cst.Assert and test.statement.test is context.node
    is_equal = (is_asserted and compared.operator == "Equal") or (
        size.value is not None and size.value == other.value
    )
    is_literal = other.origin == "constant" and context.option("dynamic") is not True
    if is_equal and (other.is_static or is_literal):
        _report_tie(size, context)
