from collections.abc import Iterator

from dynamolint.api import (
    Context,
    Rule,
    events,
    facts,
    is_module,
    sizes,
    stock_layers,
    underlying,
    values,
)

rule = Rule()

# How many of a stock layer's first arguments are sizes of its weight.
_SIZED_LAYERS = {
    **dict.fromkeys(("Linear", "Embedding", "Conv1d", "Conv2d", "Conv3d"), 2),
    **dict.fromkeys(("LayerNorm", "RMSNorm", "BatchNorm1d", "BatchNorm2d"), 1),
}
_HELP_FOR_ARGUMENTS = "pass a view of the weight, or turn off `force_parameter_static_shapes`"
_HELP_FOR_MODULES = "compile the whole model at once, or raise the recompile limit"


class _Shapes(dict[object, set[tuple[int | None, ...]]]):
    """For each compiled function, the sizes of all the weights of each call."""


@rule.eager()
def note_layer(made: events.Construction, context: Context) -> None:
    for layer in stock_layers(made.instance) if made.instance.cls.definition is None else ():
        given = made.arguments.positional[: _SIZED_LAYERS.get(layer.rpartition(".")[2], 0)]
        known = tuple(size for size in map(sizes.size_of, given) if size.value or size.loop)
        if known:
            context.mark(made.instance, "sizes", known)


@rule.eager("torch.compiler.reset")
def note_reset(call: events.LibraryCall, context: Context) -> None:
    context.memory(_Shapes).clear()


def _of_parameter(value: values.Value) -> tuple[sizes.Size, ...]:
    is_parameter = type(value) is values.Tensor and facts.PARAMETER.of(value)
    return sizes.sizes_of(value).first if is_parameter else ()


def _of_module(module: values.Instance, context: Context) -> Iterator[sizes.Size]:
    """Yield the sizes of its weights, except those that vary within this one module."""
    for part in context.descendants(module):
        if type(part) is values.Instance:
            own = (size for held in part.attributes.values() for size in _of_parameter(held))
            for size in (*own, *context.marks.get(part, {}).get("sizes", ())):
                loop = size.loop
                if loop is None or (
                    context.is_made_during(module, loop)
                    and (loop.is_running or not context.is_older(part, module))
                ):
                    yield size


def _count(call: events.CompiledCall, found: list[sizes.Size], context: Context) -> tuple[int, int]:
    """Return how many shapes the function is seen to get, and how many it is sure to."""
    wrapper, loops = call.invocation.wrapper, call.invocation.loops
    varying = [size for size in found if size.loop and size.count]
    if varying and loops:
        size = max(varying, key=lambda size: size.count or 0)
        if size.loop in loops:
            return size.count or 0, sizes.sure_count(size)
        return size.count or 0, (size.count or 0) * loops[-1].calls_each_round
    function = sizes.compiled_function(wrapper)
    if function is None or any(block.doubt for block, _ in context.blocks()):
        return 0, 0
    seen = context.memory(_Shapes).setdefault(id(function.node), set())
    seen.add(tuple(size.value for size in found))
    return len(seen), len(seen)


@rule.eager()
def check_call(call: events.CompiledCall, context: Context) -> None:
    wrapper, given = call.invocation.wrapper, call.arguments.values()
    owner = wrapper.target.receiver if type(wrapper.target) is values.Bound else underlying(wrapper)
    is_static = not sizes.is_turned_off("force_parameter_static_shapes", context)
    passed = [size for value in given if is_static for size in _of_parameter(value)]
    modules = [one for one in (owner, *given) if type(one) is values.Instance and is_module(one)]
    found = [*passed, *(size for module in modules for size in _of_module(module, context))]
    seen, sure = _count(call, found, context) if found else (0, 0)
    if seen >= sizes.MANY_ROUNDS:
        context.report(
            context.node,
            "this compiled code gets weights of many shapes, and is compiled anew for each",
            help=_HELP_FOR_ARGUMENTS if passed else _HELP_FOR_MODULES,
            witness="parameter",
            wrapper=wrapper,
            exceeds_limit=sizes.exceeds_limit(sure, wrapper, context),
            unless=lambda: any(loop.resets for loop in call.invocation.loops),
        )
