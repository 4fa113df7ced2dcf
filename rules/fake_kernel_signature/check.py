import libcst as cst

from dynamolint.api import Context, Rule, Site, events, values

rule = Rule()


def _fault(parameters: cst.Parameters, call: events.CustomOperatorCall) -> str:
    positional = [*parameters.posonly_params, *parameters.params]
    count, keywords = len(call.arguments.positional), call.arguments.keywords
    if count > len(positional) and not isinstance(parameters.star_arg, cst.Param):
        return f"takes {len(positional)} of the {count} arguments that it is given"
    left = {one.name.value: one for one in (*positional[count:], *parameters.kwonly_params)}
    for name, parameter in left.items():
        if parameter.default is None and name not in keywords:
            return f"has no default for `{name}`, which it is not given"
    unknown = [name for name in keywords if name not in left and not parameters.star_kwarg]
    return f"has no parameter `{unknown[0]}`" if unknown else ""


@rule.traced()
def check_call(call: events.CustomOperatorCall, context: Context) -> None:
    fake, given = call.operator.fake, call.arguments
    if not isinstance(fake, values.Function) or fake.is_configured:
        return
    is_legible = given.more_positional is None and not given.more_keywords
    if is_legible and (fault := _fault(fake.node.params, call)):
        context.report(
            Site(fake.source, getattr(fake.node, "name", fake.node)),
            f"the fake kernel of `{call.operator.label}` {fault}",
            help="give it the parameters and the defaults of the operator",
            witness="lacks_default",
        )
