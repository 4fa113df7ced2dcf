from functools import partial

import libcst as cst

from dynamolint.api import Context, Rule, events

from .fixes import hoist

rule = Rule()


@rule.traced()
def check_statement(node: cst.ClassDef, context: Context) -> None:
    if context.flag("enable_trace_load_build_class"):
        return
    message = f"class `{node.name.value}` is defined in compiled code"
    help = f"define `{node.name.value}` at the top level, and pass it the locals that it reads"
    fix = partial(hoist, context)
    context.report(node.name, message, help=help, witness="class_statement", fix=fix)


@rule.traced("builtins.type")
def check_type(call: events.LibraryCall, context: Context) -> None:
    if len(call.arguments.positional) == 3:
        message = "`type` defines a class in compiled code"
        help = "define the class once, at the top level of the module"
        context.report(context.node, message, help=help, witness="type_call")
