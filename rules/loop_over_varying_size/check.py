from dataclasses import replace

import libcst as cst

from dynamolint.api import Context, Rule, events, facts, sizes, values

rule = Rule()


def _report(size: sizes.Size, role: str, context: Context) -> None:
    loop = size.loop
    # A static shape is compiled anew whatever the code does with it.
    if loop and sizes.changes_often(size) and not sizes.why_static(context.wrapper, context):
        context.report(
            context.node,
            f"{role} is a size that differs from call to call, so each call is compiled anew",
            help="use an operator on the whole tensor, or compile only the body of the loop",
            witness="steps",
            via=(loop.site, "changes in this loop"),
            exceeds_limit=sizes.exceeds_limit(sizes.sure_count(size), context.wrapper, context),
            unless=lambda: loop.resets,
        )


@rule.traced()
def check_use(use: events.SizeUse, context: Context) -> None:
    _report(use.size, use.role, context)


@rule.traced()
def check_while(test: events.TruthTest, context: Context) -> None:
    number = test.value
    if (
        type(test.statement) is cst.While
        and type(number) is values.Scalar
        and facts.TEST.of(number)
    ):
        # How far each round advances is not known, and so neither is the number of variants.
        _report(replace(sizes.size_of(number), count=None), "the bound of this loop", context)
