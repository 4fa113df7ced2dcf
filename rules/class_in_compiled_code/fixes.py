import libcst as cst

from dynamolint.api import Context, Editor, Rewrite, Site, move_to_top, require, walk

_PLAIN_DECORATORS = (
    "dataclasses.dataclass",
    *(f"builtins.{name}" for name in ("staticmethod", "classmethod", "property")),
)
_LITERALS = (cst.BaseNumber, cst.SimpleString, cst.Ellipsis)
_KEYWORDS = ("None", "True", "False")
# Through these, what one call leaves on the class would be there for the next.
_REACHING_THE_CLASS = ("__class__", "type", "cls", "locals")


def hoist(context: Context, editor: Editor) -> Rewrite:
    cls, scopes = context.node, editor.scopes
    assert isinstance(cls, cst.ClassDef)
    name = cls.name.value
    *_, top, tree = scopes.ancestors(cls)
    require(isinstance(top, cst.FunctionDef | cst.ClassDef) and not name.startswith("__"))
    uses = scopes.variables[name]
    require(all(scopes.bindings(use) == [cls.name] for use in uses))
    require(not any(isinstance(part, cst.ImportStar) for part in walk(tree)))
    require(all(_only_reads(use, editor) for use in uses if use is not cls.name))
    for part in walk(cls):
        require(not isinstance(part, cst.Global | cst.Nonlocal))
        if isinstance(part, cst.Name) and part in scopes.variables[part.value]:
            require(part.value not in _REACHING_THE_CLASS)
            homes = [one for one in scopes.bindings(part) if not scopes.is_inside(one, cls)]
            require(all(scopes.scope(one) is tree for one in homes))
            # What the class statement itself reads must be there by then, and must stay.
            is_deferred = isinstance(scopes.scope(part), cst.FunctionDef) and scopes.is_inside(
                scopes.scope(part), cls
            )
            require(is_deferred or all(_is_ready(one, top, editor) for one in homes))
    require(_is_inert(cls, editor))
    title = f"define `{name}` once, at the top level, which changes its `__qualname__`"
    return move_to_top(Site(context.site.source, cls), title)


def _is_ready(binding: cst.Name, top: cst.CSTNode, editor: Editor) -> bool:
    scopes = editor.scopes
    is_sure = not any(isinstance(one, cst.If | cst.Try) for one in scopes.ancestors(binding))
    is_imported = isinstance(scopes.binder(binding), cst.ImportAlias)
    return is_sure and is_imported and scopes.is_before(binding, top)


def _only_reads(use: cst.Name, editor: Editor) -> bool:
    """Whether the class is called or one of its members read, and so is not changed or kept."""
    holder = editor.parent(use)
    if isinstance(holder, cst.Attribute):
        return editor.scopes.binder(holder) is None and not isinstance(
            editor.parent(holder), cst.Del
        )
    return isinstance(holder, cst.Call)


def _is_constant(node: cst.CSTNode | None) -> bool:
    match node:
        case cst.Name(value=word):
            return word in _KEYWORDS
        case cst.UnaryOperation(expression=inner):
            return _is_constant(inner)
        case cst.Tuple(elements=elements):
            return all(_is_constant(element.value) for element in elements)
    return node is None or isinstance(node, _LITERALS)


def _is_inert(node: cst.CSTNode, editor: Editor) -> bool:
    """Whether running a definition does nothing else, and makes nothing that can be changed."""
    for decorator in getattr(node, "decorators", ()):
        called = getattr(decorator.decorator, "func", decorator.decorator)
        given = (one.value for one in getattr(decorator.decorator, "args", ()))
        if editor.scopes.qualified(called) not in _PLAIN_DECORATORS:
            return False
        if not all(map(_is_constant, given)):
            return False
    match node:
        case cst.ClassDef(bases=bases, keywords=[], body=body):
            origins = (editor.scopes.qualified(base.value) or "" for base in bases)
            is_stock = all(one.startswith(("builtins.", "typing.", "torch.")) for one in origins)
            return is_stock and _is_inert(body, editor)
        case cst.IndentedBlock() | cst.SimpleStatementLine() | cst.SimpleStatementSuite():
            return all(_is_inert(part, editor) for part in node.body)
        case cst.FunctionDef(params=params):
            listed = (one for one in walk(params) if isinstance(one, cst.Param))
            return all(_is_constant(one.default) for one in listed)
        case cst.Assign() | cst.AnnAssign() | cst.Expr():
            return _is_constant(node.value)
    return isinstance(node, cst.Pass)
