"""Whether a float that compiled code updates is of the kind that Inductor's cache gets wrong.

Dynamo makes a changing float an input of the graph, and then fixes its value again. A later graph
looks the same, so AOTAutograd's cache answers with the old value, and without its guard. That
takes the update and the arithmetic in one graph, and no other use that guards on the value.
"""

import libcst as cst

from dynamolint.api import Context, constant_of, events, values, walk

_ARITHMETIC = (cst.Add, cst.Subtract, cst.Multiply, cst.Divide)
_MAY_END_A_GRAPH = (cst.If, cst.Else, cst.IfExp, cst.For, cst.While, cst.Assert)
_SWITCHES = (
    "torch._dynamo.config.specialize_float",
    "torch._dynamo.config.automatic_dynamic_shapes",
    "torch._functorch.config.enable_autograd_cache",
    "torch._inductor.config.fx_graph_cache",
    "torch._inductor.config.force_disable_caches",
    "torch.compiler.config.force_disable_caches",
)
_OTHER_SETTINGS = ("FORCE_DISABLE_CACHES", "_GRAPH_CACHE", "_AUTOGRAD_CACHE", "set_default_backend")


def has_default_settings(context: Context) -> bool:
    keywords = context.wrapper.keywords if context.wrapper else {}
    dynamic = keywords.get("dynamic", values.NONE)
    return (
        constant_of(dynamic, False) is not False
        and "options" not in keywords
        and not any(map(context.switch, _SWITCHES))
        and not any(map(context.project_uses, _OTHER_SETTINGS))
    )


def is_only_in_tensor_arithmetic(store: events.AttributeStore, context: Context) -> bool:
    """Ask once the function has been walked, when its later expressions have values."""
    if context.function is None or _is_named_by_other_methods(store, context.function):
        return False
    nodes = list(walk(context.function))
    statements = (node for node in nodes if isinstance(node, cst.Assign | cst.AugAssign))
    update = next((node for node in statements if context.node in walk(node)), context.node)
    reads = set(_mentions(context.function, store.name)) - set(walk(update))
    uses = {
        read: node
        for node in nodes
        if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, _ARITHMETIC)
        for read, other in ((node.left, node.right), (node.right, node.left))
        if read in reads and isinstance(context.value(other), values.Tensor)
    }
    return reads == set(uses) and any(_shares_a_graph(update, use, nodes) for use in uses.values())


def _mentions(tree: cst.CSTNode, name: str) -> list[cst.CSTNode]:
    return [n for n in walk(tree) if isinstance(n, cst.Attribute) and n.attr.value == name]


def _is_named_by_other_methods(store: events.AttributeStore, function: cst.CSTNode) -> bool:
    if not isinstance(store.owner, values.Instance):
        return True
    return any(
        _mentions(method.node, store.name)
        for cls in store.owner.cls.ancestors
        for name, method in cls.attributes.items()
        if isinstance(method, values.Function)
        and name != "__init__"
        and method.node is not function
    )


def _shares_a_graph(update: cst.CSTNode, use: cst.CSTNode, nodes: list[cst.CSTNode]) -> bool:
    first, last = sorted((update, use), key=nodes.index)
    between = [*nodes[nodes.index(first) : nodes.index(last)], *walk(last)]
    return not any(
        isinstance(node, _MAY_END_A_GRAPH)
        # One that encloses the later of the two happens after it.
        or (isinstance(node, cst.Call | cst.Return) and last not in walk(node))
        for node in between
    )
