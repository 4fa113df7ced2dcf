import textwrap
from collections.abc import Sequence

import libcst as cst

from dynamolint.api import (
    CannotFixError,
    Context,
    Editor,
    Rewrite,
    dotted_name,
    require,
    values,
    walk,
)

_DICTS = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict")
_PARAMETERS = {"__getattr__": "name", "__setattr__": "name, value", "__delattr__": "name"}
_ALIASED = ("__getitem__", "get", "__setitem__", "__delitem__", "pop")
_FORWARDING = """\
def __getattr__({self}, name):
\tif name not in {self}:
\t\traise AttributeError(name)
\treturn {self}[name]

def __setattr__({self}, name, value):
\t{self}[name] = value

def __delattr__({self}, name):
\tif name not in {self}:
\t\traise AttributeError(name)
\tdel {self}[name]

"""
_SINCE = "2.8"  # a `__setattr__` that is defined has its own faults until then


def as_methods(cls: values.Class, context: Context, editor: Editor) -> Rewrite:
    assert cls.definition is not None
    definition = cls.definition.node
    require(isinstance(definition, cst.ClassDef) and isinstance(definition.body, cst.IndentedBlock))
    assert isinstance(definition, cst.ClassDef)
    lines = (one for one in definition.body.body if isinstance(one, cst.SimpleStatementLine))
    aliases = [
        statement
        for line in lines
        for statement in line.body
        if isinstance(statement, cst.Assign)
        and any(dotted_name(one.target) in _PARAMETERS for one in statement.targets)
    ]
    if not aliases:
        return _without_own_dict(definition, context, editor)
    changes = {alias: _method(alias, editor) + "\n" for alias in aliases}
    changes[aliases[-1]] = changes[aliases[-1]].rstrip()
    title = "write the aliases out as methods, which Dynamo can trace"
    return editor.rewrite(title, dict(changes.items()), is_safe=True, since=_SINCE)


def _method(alias: cst.Assign, editor: Editor) -> str:
    owner, _, verb = (editor.scopes.qualified(alias.value) or "").rpartition(".")
    require(len(alias.targets) == 1 and owner in _DICTS and verb in _ALIASED)
    name = editor.text(alias.targets[0].target)
    given, inner = f"self, {_PARAMETERS[name]}", editor.indent_of(alias) + editor.indent_unit
    call = f"{editor.text(alias.value)}({given})"
    return f"def {name}({given}):\n{inner}{'return ' * (name == '__getattr__')}{call}"


def _without_own_dict(definition: cst.ClassDef, context: Context, editor: Editor) -> Rewrite:
    """Replace `self.__dict__ = self`, if that ends the only method of a plain dict."""
    scopes = editor.scopes
    require([scopes.qualified(base.value) for base in definition.bases] == ["builtins.dict"])
    require(not definition.decorators and not definition.keywords)
    *above, constructor = definition.body.body
    require(all(isinstance(part, cst.Expr) for line in above for part in _statements(line)))
    match constructor:
        case cst.FunctionDef(
            name=cst.Name("__init__"),
            decorators=[],
            params=cst.Parameters(params=[cst.Param(name=cst.Name(value=receiver)), *_]),
            body=cst.IndentedBlock(
                body=[*earlier, cst.SimpleStatementLine(body=[cst.Assign() as sharing])]
            ),
        ) if earlier:
            require([dotted_name(t.target) for t in sharing.targets] == [f"{receiver}.__dict__"])
            require(dotted_name(sharing.value) == receiver)
        case _:
            raise CannotFixError
    # An attribute that was set earlier is lost with the old `__dict__`, and would now be an item.
    attributes = (p for line in earlier for p in walk(line) if isinstance(p, cst.Attribute))
    require(not any(map(scopes.binder, attributes)))
    require(not _may_notice(definition, sharing.targets[0].target, context))
    indent = editor.indent_of(sharing).removesuffix(editor.indent_unit)
    require(indent == editor.indent_unit)
    methods = _FORWARDING.format(self=receiver).replace("\t", editor.indent_unit).rstrip()
    previous = earlier[-1]
    text = editor.text(previous) + "\n\n" + textwrap.indent(methods, indent)
    title = (
        "forward attributes to the items, after which a key named like a method does not hide it"
    )
    return editor.rewrite(title, {(previous, sharing): text}, is_safe=False, since=_SINCE)


def _statements(line: cst.CSTNode) -> Sequence[cst.CSTNode]:
    return line.body if isinstance(line, cst.SimpleStatementLine) else [line]


def _may_notice(definition: cst.ClassDef, own: cst.CSTNode, context: Context) -> bool:
    """Whether the project looks into a `__dict__`, derives from the class, or hides a method."""
    name = definition.name.value
    for scopes in context.project_scopes("__dict__", "vars"):
        if scopes.variables["vars"] or any(one is not own for one in scopes.attributes["__dict__"]):
            return True
    for scopes in context.project_scopes(name):
        holders = map(scopes.parent, (*scopes.variables[name], *scopes.attributes[name]))
        if any(one and isinstance(scopes.parent(one), cst.ClassDef) for one in holders):
            return True
    methods = [method for method in dir(dict) if not method.startswith("_")]
    return any(
        scopes.keywords[method]
        or method in scopes.strings
        or any(map(scopes.binder, scopes.attributes[method]))
        for scopes in context.project_scopes(name)
        for method in methods
    )
