"""What an expression may be on any way to it, from every assignment and every caller.

The interpreter follows one path and guesses where it cannot see, which suits a warning. A rewrite
changes all paths, so it asks here.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import product

import libcst as cst

from dynamolint.analysis import policy
from dynamolint.analysis.domain.tensors import Dtype
from dynamolint.analysis.models.torch.tables import tensors as table
from dynamolint.analysis.syntax.sources import Site, Source, Sources
from dynamolint.api.fixes import forms
from dynamolint.api.fixes.callers import Callers, argument_for, callers_of
from dynamolint.api.fixes.forms import INTEGER, OTHER, UNKNOWN, Doubt, Form
from dynamolint.api.fixes.scopes import scopes_of
from dynamolint.api.fixes.stores import given_to_field, put_into
from dynamolint.project.trees import children, dotted_name, walk

Forms = frozenset[Form]

_UNSEEN = Callers(are_all=False)
_CONSTANTS = {"True": Form("number", "bool"), "False": Form("number", "bool"), "None": Form("none")}
_NUMBER_TYPES: dict[str | None, Dtype] = {"bool": "bool", "int": "int", "float": "float"}
_GIVING_NUMBERS = ("math.", "random.", "time.", "builtins.round", "builtins.isinstance")
_CONTAINERS = (cst.Tuple, cst.List, cst.Set, cst.Dict, cst.BaseComp)
_SCALING = (cst.Add, cst.Subtract, cst.Multiply, cst.Divide)
_TYPED_BY_CONTENT = ("torch.tensor", "torch.as_tensor", "torch.arange", "torch.full")


class Operands:
    """Finds the forms of expressions by following assignments and callers."""

    def __init__(self, sources: Sources, walked_calls: Collection[int]) -> None:
        """`walked_calls` holds the `id` of each call through which the finding was reached."""
        self._sources, self._walked_calls = sources, walked_calls
        self._known: dict[int, Forms] = {}
        self._visited: set[int] = set()
        self._searched: set[cst.CSTNode] = set()
        self.names: set[tuple[Source, str]] = set()
        """The variables and attributes through which the values asked about have come."""

    def of(self, site: Site, *, of_elements: bool = False) -> Forms:
        """Loops and recursion feed a variable back into itself, so repeat until nothing grows."""
        while True:
            before, self._visited = dict(self._known), set()
            found = frozenset(
                (self._elements if of_elements else self._forms)(site.source, site.node)
            )
            if self._known == before:
                return found

    def _remembered(self, node: cst.CSTNode, find: Callable[[], Iterable[Form]]) -> Forms:
        if id(node) not in self._visited:
            if len(self._visited) >= policy.ASSIGNMENTS_OF_AN_OPERAND:
                return frozenset([UNKNOWN])
            self._visited.add(id(node))
            self._known[id(node)] = frozenset(find()) | self._known.get(id(node), frozenset())
        return self._known.get(id(node), frozenset())

    def _forms(self, source: Source, node: cst.CSTNode) -> Forms:
        return frozenset(filter(None, self._evaluate(source, node)))

    def _evaluate(self, source: Source, node: cst.CSTNode) -> Iterable[Form | None]:
        match node:
            case cst.Integer() | cst.Float():
                return [Form("number", "int" if isinstance(node, cst.Integer) else "float")]
            case cst.Name(value=name) if name in _CONSTANTS:
                return [_CONSTANTS[name]]
            case cst.Name():
                return self._variable(source, node)
            case cst.UnaryOperation(operator=cst.Not()):
                return [_CONSTANTS["True"]]
            case cst.UnaryOperation():
                return self._combined(source, node.expression, node.expression)
            case cst.BinaryOperation():
                dtype: Dtype = "float" if isinstance(node.operator, cst.Divide) else None
                if isinstance(node.operator, _SCALING) and isinstance(node.right, cst.BaseNumber):
                    return self._scaled(source, node, dtype)
                return self._combined(source, node.left, node.right, dtype)
            case cst.Comparison(comparisons=[link, *_]):
                if isinstance(link.operator, cst.Is | cst.IsNot | cst.In | cst.NotIn):
                    return [_CONSTANTS["True"]]
                return self._combined(source, node.left, link.comparator, "bool")
            case cst.IfExp(body=one, orelse=other) | cst.BooleanOperation(left=one, right=other):
                return self._forms(source, one) | self._forms(source, other)
            case cst.NamedExpr():
                return self._forms(source, node.value)
            case cst.Attribute():
                return self._attribute(source, node)
            case cst.Subscript():
                is_slice = isinstance(node.slice[0].slice, cst.Slice)
                return self._elements(source, node.value, is_slice=is_slice)
            case cst.Call():
                return self._call(source, node)
        return [Form("container") if isinstance(node, _CONTAINERS) else OTHER]

    def _combined(
        self, source: Source, left: cst.CSTNode, right: cst.CSTNode, dtype: Dtype = None
    ) -> list[Form | None]:
        lefts = self._forms(source, left)
        if left is right:
            return [forms.combined(one, one) for one in lefts]
        return [forms.combined(*pair, dtype) for pair in product(lefts, self._forms(source, right))]

    def _scaled(self, source: Source, node: cst.BinaryOperation, dtype: Dtype) -> Iterator[Form]:
        for left, right in product(*(self._forms(source, one) for one in (node.left, node.right))):
            if result := forms.combined(left, right, dtype):
                yield result._replace(shape=left.shape)

    def _variable(self, source: Source, name: cst.Name) -> Iterable[Form]:
        self.names.add((source, name.value))
        targets = scopes_of(source.syntax).reaching(name)
        return (
            [form for one in targets for form in self._assigned(source, one)]
            if targets
            else [UNKNOWN]
        )

    def _assigned(self, source: Source, target: cst.CSTNode) -> Forms:
        return self._remembered(target, lambda: self._bound_to(source, target))

    def _bound_to(self, source: Source, target: cst.CSTNode) -> Iterable[Form]:
        scopes = scopes_of(source.syntax)
        binder, holder = scopes.binder(target), scopes.parent(target)
        match binder:
            case cst.Param():
                return self._parameter(source, binder)
            case cst.AugAssign():
                dtype: Dtype = "float" if isinstance(binder.operator, cst.DivideAssign) else None
                return filter(None, self._combined(source, target, binder.value, dtype))
            case cst.Assign() | cst.AnnAssign() | cst.NamedExpr() if binder.value is not None:
                if not isinstance(holder, cst.BaseElement):
                    return self._forms(source, binder.value)
                partner = _unpacked_from(holder, scopes.parent(holder), binder.value)
                return (
                    self._forms(source, partner)
                    if partner
                    else self._elements(source, binder.value)
                )
            case cst.For() | cst.CompFor() if holder is binder:
                return self._elements(source, binder.iter)
            case cst.For(iter=cst.Call() as call) | cst.CompFor(iter=cst.Call() as call):
                # The parts that `zip` or `enumerate` pair up: any of them, to be on the safe side.
                parts = [form for one in call.args for form in self._elements(source, one.value)]
                return [UNKNOWN, *parts, *self._elements(source, call)]
        return [UNKNOWN]

    def _elements(self, source: Source, node: cst.CSTNode, *, is_slice: bool = False) -> list[Form]:
        found = []
        for whole in self._forms(source, node):
            if whole.kind == "tensor":
                found.append(whole._replace(is_scalar=False, shape=None))
            elif whole.kind == "other" or (is_slice and whole.kind != "none"):
                found.append(whole)
            elif whole.kind == "shape":
                found.append(INTEGER)
            elif whole.kind == "container":
                found += self._remembered(node, lambda: self._contents(source, node))
        return found

    def _contents(self, source: Source, node: cst.CSTNode) -> Iterator[Form]:
        scopes = scopes_of(source.syntax)
        written = [node]
        if isinstance(node, cst.Name):
            written = [getattr(scopes.binder(one), "value", node) for one in scopes.reaching(node)]
            if not all(isinstance(one, cst.Tuple) for one in written):
                yield UNKNOWN  # more may have been put in since
                for value in put_into(scopes, node):
                    yield from self._forms(source, value)
        for one in written:
            if isinstance(one, cst.Tuple | cst.List | cst.Set | cst.Dict):
                yield from (
                    form for part in one.elements for form in self._forms(source, part.value)
                )
            elif isinstance(one, cst.BaseSimpleComp):
                yield from self._forms(source, one.elt)
            elif isinstance(one, cst.DictComp):
                yield from self._forms(source, one.value)
            elif isinstance(one, cst.Call):
                yield UNKNOWN
                yield from self._collected(source, one)
            else:
                yield UNKNOWN

    def _collected(self, source: Source, call: cst.Call) -> Iterator[Form]:
        """Yield what is in the result of `dict(...)`, `list(...)`, `.values()` and the like."""
        if isinstance(call.func, cst.Attribute):
            yield from self._elements(source, call.func.value)
        for given in call.args:
            yield from (self._forms if given.keyword else self._elements)(source, given.value)

    def _attribute(self, source: Source, node: cst.Attribute) -> Iterator[Form]:
        name, scopes = node.attr.value, scopes_of(source.syntax)
        if name in ("shape", "ndim", "requires_grad", "training"):
            yield Form("shape") if name == "shape" else Form("number")
        elif name in ("T", "mT", "data"):
            yield from (one._replace(shape=None) for one in self._forms(source, node.value))
        elif (scopes.qualified(node) or "").startswith(("math.", "numpy.", "torch.")):
            yield Form("number")
        else:
            self.names.add((source, name))
            yield UNKNOWN
            fields = (one for one in scopes.variables[name] if _is_field(source, one))
            for target in (*filter(scopes.binder, scopes.attributes[name]), *fields):
                yield from self._assigned(source, target)
            yield from self._remembered(
                node.attr,
                lambda: (f for v in given_to_field(scopes, name) for f in self._forms(source, v)),
            )

    def _call(self, source: Source, call: cst.Call) -> Iterable[Form | None]:
        scopes = scopes_of(source.syntax)
        name = scopes.qualified(call.func) or ""
        verb = name.removeprefix("builtins.")
        if verb in _NUMBER_TYPES or verb == "len":
            return [Form("number", _NUMBER_TYPES.get(verb, "int"))]
        if name.startswith(_GIVING_NUMBERS):
            return [Form("number")]
        if verb in ("range", "torch.Size"):
            return [Form("shape")]
        if verb in ("dict", "list", "tuple", "sorted", "reversed"):
            return [Form("container")]
        if verb in ("abs", "min", "max", "sum", "pow"):
            given = (self._forms(source, one.value) for one in call.args)
            return [UNKNOWN, *(form for each in given for form in each if form.kind != "container")]
        if name.startswith(("numpy.", "scipy.", "pandas.")):
            return [OTHER]
        if name.startswith("torch."):
            return self._operator(source, call, name, call.args[0].value if call.args else None)
        if isinstance(call.func, cst.Attribute) and not name:
            method = f"torch.Tensor.{call.func.attr.value}"
            if call.func.attr.value in ("get", "pop"):
                defaults = (f for one in call.args[1:] for f in self._forms(source, one.value))
                return [UNKNOWN, *self._elements(source, call.func.value), *defaults]
            if call.func.attr.value in ("values", "items") and any(
                one.kind == "container" for one in self._forms(source, call.func.value)
            ):
                return [Form("container")]
            if table.operator(method) or call.func.attr.value in (
                "item",
                "numpy",
                "tolist",
                "size",
            ):
                return self._operator(source, call, method, call.func.value)
            namesakes = filter(None, map(scopes.binder, scopes.variables[call.func.attr.value]))
            return [UNKNOWN, *(form for one in namesakes for form in self._result(source, one))]
        callees = scopes.reaching(call.func) if isinstance(call.func, cst.Name) else []
        results = [self._result(source, scopes.binder(callee)) for callee in callees]
        return [form for result in results for form in result] if results else [UNKNOWN]

    def _result(self, source: Source, function: cst.CSTNode | None) -> Forms:
        if not isinstance(function, cst.FunctionDef):
            return frozenset([UNKNOWN])
        scopes = scopes_of(source.syntax)
        returns = (part for part in walk(function.body) if isinstance(part, cst.Return))
        values = [one.value for one in returns if one.value and scopes.scope(one) is function]
        found = self._remembered(
            function, lambda: (f for v in values for f in self._forms(source, v))
        )
        return found if values and not function.decorators else found | {UNKNOWN}

    def _operator(
        self, source: Source, call: cst.Call, name: str, first: cst.CSTNode | None
    ) -> Iterator[Form]:
        scopes, is_method = scopes_of(source.syntax), name.startswith("torch.Tensor.")
        keywords = {one.keyword.value if one.keyword else one.star for one in call.args}
        named = (forms.named_dtype(scopes.qualified(one.value)) for one in call.args)
        dtype = next(filter(None, named), None)
        if name in table.FACTORIES or name in _TYPED_BY_CONTENT:
            results = [self._made(call, name, is_on_default_device="device" not in keywords)]
        else:
            has_options = len(call.args) > (not is_method)
            operands = self._forms(source, first) if first else [UNKNOWN]
            results = [
                forms.operated(name, one, has_options=has_options)
                if one.kind == "tensor"
                else one
                if is_method
                else forms.operated(name, UNKNOWN, has_options=has_options)
                for one in operands
                if one.kind != "none"
            ]
        for result in results:
            if "layout" in keywords:
                yield OTHER
            elif result.kind == "tensor" and (dtype or keywords & {"dtype", "**"}):
                yield result._replace(dtype=dtype, shape=None)
            elif result.kind == "tensor" and not is_method:  # torch's functions give no array
                yield result._replace(doubt=min(result.doubt, Doubt.ASSUMED))
            else:
                yield result

    def _made(self, call: cst.Call, name: str, *, is_on_default_device: bool) -> Form:
        given = [one.value for one in call.args if not one.keyword]
        verb = name.removeprefix("torch.")
        dtype: Dtype = "int" if verb in table.INTEGER_RESULTS else "float"
        if name in _TYPED_BY_CONTENT:
            kinds = [_literal_dtype(part) for part in (given[1:] if verb == "full" else given)]
            dtype = reduce(forms.promoted, kinds) if kinds else None
        is_copy = verb in ("tensor", "as_tensor") and bool(given)
        is_scalar = is_copy and isinstance(given[0], cst.BaseNumber)
        if is_copy and dtype is None:  # it may have been given a tensor, and keep all of that
            return Form("tensor")
        shape = _literal_shape(verb, given) if len(given) == len(call.args) else None
        return Form("tensor", dtype, is_scalar, "writable", is_on_default_device, shape=shape)

    def _passed(self, source: Source, given: cst.Arg) -> Iterable[Form]:
        if not given.star:
            return self._forms(source, given.value)
        is_written = scopes_of(source.syntax).parent(given) is not None  # `self` is not
        return [UNKNOWN, *(self._elements(source, given.value) if is_written else ())]

    def _parameter(self, source: Source, parameter: cst.Param) -> Iterator[Form]:
        scopes = scopes_of(source.syntax)
        function = scopes.scope(parameter.name)
        assert isinstance(function, cst.FunctionDef | cst.Lambda)
        facts = source.syntax.function(function)
        if not any(one is parameter for one in facts.named):
            yield Form("container")
            return
        hints = source.syntax.identifiers(parameter.annotation) if parameter.annotation else ()
        is_meant_for_tensors = "Tensor" in hints or _takes_batches(source, function)
        doubt = Doubt.ASSUMED if is_meant_for_tensors else Doubt.STRONG
        if len(self._searched) < policy.FUNCTIONS_OF_AN_OPERAND:
            self._searched.add(function)
        is_near = function in self._searched
        callers = callers_of(self._sources, Site(source, function)) if is_near else _UNSEEN
        position = next((i for i, one in enumerate(facts.positional) if one is parameter), None)
        takes_default = not callers.are_all
        for caller in callers.calls:
            given = argument_for(caller, position, parameter.name.value)
            takes_default |= given is None
            for form in self._passed(caller.source, given) if given else ():
                is_trusted = form.doubt is Doubt.NONE or id(caller.call) in self._walked_calls
                yield form if is_trusted else form._replace(doubt=max(form.doubt, doubt))
        if takes_default and parameter.default is not None:
            yield from self._forms(source, parameter.default)
        if callers.is_handed_on or not callers.are_all:
            yield UNKNOWN._replace(doubt=doubt if callers.is_handed_on else Doubt.ASSUMED)
            yield from (
                Form("number", _NUMBER_TYPES[hint]) for hint in hints if hint in _NUMBER_TYPES
            )
            yield from [OTHER] * ("ndarray" in hints)


def _takes_batches(source: Source, function: cst.CSTNode) -> bool:
    """A `forward` or a compiled function gets its tensors from loaders, which cannot be read."""
    if not isinstance(function, cst.FunctionDef):
        return False
    marks = (getattr(mark.decorator, "func", mark.decorator) for mark in function.decorators)
    is_compiled = "torch.compile" in map(scopes_of(source.syntax).qualified, marks)
    return is_compiled or function.name.value == "forward"


def _unpacked_from(
    element: cst.CSTNode, targets: cst.CSTNode | None, value: cst.CSTNode
) -> cst.CSTNode | None:
    """Return `2` for `b` in `a, b = 1, 2`."""
    if not (isinstance(targets, cst.Tuple | cst.List) and isinstance(value, cst.Tuple | cst.List)):
        return None
    sides = (*targets.elements, *value.elements)
    if len(targets.elements) != len(value.elements) or any(
        type(e) is not cst.Element for e in sides
    ):
        return None
    pairs = zip(targets.elements, value.elements, strict=True)
    return next(partner.value for own, partner in pairs if own is element)


def _is_field(source: Source, name: cst.Name) -> bool:
    scopes = scopes_of(source.syntax)
    is_assigned = isinstance(scopes.binder(name), cst.Assign | cst.AnnAssign)
    return is_assigned and isinstance(scopes.scope(name), cst.ClassDef)


def _literal_shape(verb: str, given: Sequence[cst.CSTNode]) -> tuple[int, ...] | None:
    """Return the sizes of `torch.ones(2, 3)`, or of `torch.tensor` of a flat list of numbers."""
    parts = [one.value for one in getattr(given[0], "elements", ())] if len(given) == 1 else []
    if verb == "tensor":
        return (
            (len(parts),)
            if parts
            and all(map(_literal_dtype, parts))
            and not any(isinstance(one, cst.Tuple | cst.List) for one in parts)
            else None
        )
    sizes = [one.evaluated_value for one in parts or given if isinstance(one, cst.Integer)]
    is_spelled_out = verb in ("zeros", "ones", "rand", "randn") and len(sizes) == len(
        parts or given
    )
    return tuple(sizes) if is_spelled_out and sizes else None


def _literal_dtype(node: cst.CSTNode) -> Dtype:
    """Return the dtype that torch gives to a number, or to nested lists of them."""
    if isinstance(node, cst.Tuple | cst.List | cst.Element | cst.UnaryOperation):
        kinds = [_literal_dtype(part) for part in children(node)]
        return reduce(forms.promoted, kinds) if kinds else "float"
    if dotted_name(node) in ("True", "False"):
        return "bool"
    return (
        "int" if isinstance(node, cst.Integer) else "float" if isinstance(node, cst.Float) else None
    )
