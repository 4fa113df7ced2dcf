import libcst as cst

from dynamolint.api import Editor, Rewrite, dotted_name, require, values


def through_original(call: cst.CSTNode, owner: values.Value | None, editor: Editor) -> Rewrite:
    """`getattr` with a default also works when compiling is switched off."""
    method = call.func if isinstance(call, cst.Call) else None
    require(isinstance(owner, values.Compiled) and isinstance(method, cst.Attribute))
    assert isinstance(method, cst.Attribute)
    name = dotted_name(method.value)
    require(name and method.attr.value.endswith("state_dict"))
    # Another caller, or code that edits the keys, may count on the prefix.
    require(editor.has_one_caller(call) and not editor.project_uses("_orig_mod."))
    # Before Python 3.12, an f-string cannot hold its own kind of quotes.
    require(not any(isinstance(up, cst.FormattedString) for up in editor.scopes.ancestors(call)))
    original = f'getattr({name}, "_orig_mod", {name})'
    title = "go through the original module, whose keys have no prefix"
    return editor.rewrite(title, {method.value: original}, is_safe=False)
