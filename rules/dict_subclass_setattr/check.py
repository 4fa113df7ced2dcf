from functools import partial

import libcst as cst

from dynamolint.api import (
    Context,
    Rule,
    Site,
    defining_class,
    dotted_name,
    events,
    is_dict_subclass,
    options_of,
    values,
    walk,
)

from .fixes import as_methods

rule = Rule(warns_on_old_releases=True)

_HOOKS = ("__setattr__", "__getattr__", "__delattr__", "__getattribute__")

_Traits = dict[str, tuple[values.Class, str]]
"""For each special thing that a class does: the class that does it, and the words for it."""


def _traits(cls: values.Class) -> _Traits:
    traits: _Traits = {}
    if not is_dict_subclass(cls):
        return traits
    for name in _HOOKS:
        if owner := defining_class(cls, name):
            is_alias = isinstance(owner.attributes[name], values.External | values.Method)
            traits[f"{'aliased' if is_alias else 'defined'} {name}"] = (
                owner,
                f"{'aliases' if is_alias else 'defines'} `{name}`",
            )
    for owner in reversed(cls.ancestors):
        constructor = owner.attributes.get("__init__")
        for node in walk(constructor.node) if isinstance(constructor, values.Function) else ():
            if isinstance(node, cst.Assign) and dotted_name(node.value) is not None:
                if dotted_name(node.targets[0].target) == f"{dotted_name(node.value)}.__dict__":
                    traits["own dict"] = (owner, "is its own `__dict__`")
            elif (dotted_name(node) or "").endswith(".__class__.__dict__"):
                traits["class scan"] = (owner, "copies the `__dict__` of its class")
    return traits


def _help(trait: str, name: str) -> str:
    plain = f"give compiled code a plain dict or a dataclass in place of `{name}`"
    if trait in ("aliased __getattr__", "aliased __setattr__"):
        return f"write `{trait.split()[1]}` out as a method, which torch 2.8 traces, or {plain}"
    if trait == "own dict":
        return f"define `__getattr__` and `__setattr__` instead, which torch 2.8 traces, or {plain}"
    return plain


def _report(cls: values.Class, use: str, witnesses: dict[str, str], context: Context) -> None:
    known = context.recall(dict[values.Class, _Traits])  # a cache, so filling it changes nothing
    traits = known[cls] = known[cls] if cls in known else _traits(cls)
    # One class is one cause, whichever of its traits a use meets.
    culprit = next((owner for owner, _ in traits.values()), None)
    for trait, witness in witnesses.items():
        if trait in traits and culprit is not None and culprit.definition is not None:
            assert isinstance(culprit.definition.node, cst.ClassDef)
            context.report(
                Site(culprit.definition.source, culprit.definition.node.name),
                f"dict subclass `{culprit.name}` {traits[trait][1]}, and compiled code {use} it",
                help=_help(trait, culprit.name),
                witness=witness,
                fix=partial(as_methods, culprit, context),
                is_fix_at_site=True,
            )


def _classes(owner: values.Value) -> list[values.Class]:
    return [
        instance.cls
        for instance in options_of(owner, values.Instance)
        if isinstance(instance.contents, values.Table) and not instance.is_building
    ]


_READING = {"defined __setattr__": "defined_read"}
_READING_ATTRIBUTE = {
    "aliased __getattr__": "aliased_read",
    "aliased __getattribute__": "aliased_read",
}
_WRITING_ITEM = {"defined __setattr__": "defined_write", "aliased __setattr__": "item_write"}
_WRITING_ATTRIBUTE = {
    "defined __setattr__": "defined_write",
    "aliased __setattr__": "aliased_write",
    "own dict": "own_dict_write",
}
_BUILDING = {
    "defined __setattr__": "defined_build",
    "aliased __setattr__": "item_write",
    "own dict": "item_write",
    "class scan": "class_dict_scan",
}


@rule.traced()
def check_attribute_read(load: events.AttributeLoad, context: Context) -> None:
    for instance in options_of(load.owner, values.Instance):
        if isinstance(instance.contents, values.Table) and not instance.is_building:
            is_field = defining_class(instance.cls, load.name) is None and not hasattr(
                dict, load.name
            )
            witnesses = _READING | (_READING_ATTRIBUTE if is_field else {})
            if is_field and not context.outlives_call(instance):
                witnesses["own dict"] = "own_dict_build"
            _report(instance.cls, "reads", witnesses, context)


@rule.traced()
def check_item_read(load: events.ItemLoad, context: Context) -> None:
    for cls in _classes(load.owner):
        _report(cls, "reads", _READING, context)


@rule.traced()
def check_write(store: events.AttributeStore | events.ItemStore, context: Context) -> None:
    is_item = isinstance(store, events.ItemStore)
    for cls in _classes(store.owner):
        _report(cls, "writes to", _WRITING_ITEM if is_item else _WRITING_ATTRIBUTE, context)


@rule.traced()
def check_construction(made: events.Construction, context: Context) -> None:
    if isinstance(made.instance.contents, values.Table):
        _report(made.instance.cls, "builds", _BUILDING, context)


@rule.traced()
def check_assumed_use(use: events.AssumedUse, context: Context) -> None:
    for witnesses in (_READING, _READING_ATTRIBUTE, _WRITING_ATTRIBUTE):
        _report(use.cls, "may use", witnesses, context)
