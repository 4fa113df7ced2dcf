import libcst as cst

from dynamolint.api import Context, Rule, events

rule = Rule()

_HELP = "define the class at the top level of the module"


@rule.traced()
def check_statement(node: cst.ClassDef, context: Context) -> None:
    if context.flag("enable_trace_load_build_class"):
        return
    message = f"class `{node.name.value}` is defined in compiled code"
    context.report(node.name, message, help=_HELP, witness="class_statement")


@rule.traced("builtins.type")
def check_type(call: events.LibraryCall, context: Context) -> None:
    if len(call.arguments.positional) == 3:
        message = "`type` defines a class in compiled code"
        context.report(context.node, message, help=_HELP, witness="type_call")
