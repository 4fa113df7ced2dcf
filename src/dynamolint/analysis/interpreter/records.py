"""Dataclasses and named tuples, whose annotations are their constructor's parameters."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.kinds import defines, defining_class, fields_of, head_of
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Class,
    Field,
    Function,
    Instance,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    overrides,
    type_hints,
)

NAMED_TUPLE = "typing.NamedTuple"
GENERATED_INIT = "dataclasses.__init__"
"""The constructor that a record is given, as `super()` finds it. It takes the class first."""
_PLAIN_FIELD = Field()
_HOOK = "__post_init__"


def collect_fields(cls: Class) -> None:
    """Leave in a new class only the defaults of the fields that its body describes."""
    cls.fields = {name: one for name, one in cls.attributes.items() if type(one) is Field}
    for name, field in cls.fields.items():
        if field.default is None:
            del cls.attributes[name]
        else:
            cls.attributes[name] = field.default


def fill(
    frame: Frame, node: cst.CSTNode, instance: Instance, arguments: Arguments, record: Class
) -> None:
    """Do what the generated constructor of a record does."""
    fields = fields_of(record)
    is_open = arguments.more_keywords or arguments.more_positional is not None
    positional = iter(arguments.positional)
    passed_on = []
    for name, cls in fields.items():
        field = cls.fields.get(name, _PLAIN_FIELD)
        value = next(positional, None) if field.is_parameter and not field.is_keyword_only else None
        value = value or arguments.keywords.get(name)
        if value is None and not (is_open and field.is_parameter):
            value = _default(frame, node, cls, name, field)
        if value is not None and cls.definition is not None:
            annotation = cst.Annotation(cls.annotations[name])
            value = type_hints.refined(classes.frame_of(frame.run, cls), value, annotation)
        if head_of(cls.annotations[name]) == "InitVar":
            passed_on.append(value or UNKNOWN)
        elif value is not None:
            attributes.write(frame, instance, name, value)
    others = {name: one for name, one in arguments.keywords.items() if name not in fields}
    for_hook = others if _takes_keywords(instance.cls) else {}
    for name in [name for name in others if name not in for_hook]:
        attributes.write(frame, instance, name, others[name])  # a field of a base without source
    instance.is_unseen |= is_open
    held = {name: instance.attributes.get(name, UNKNOWN) for name in fields}
    if isinstance(instance.contents, Table):
        instance.contents.entries.update(held)
    elif NAMED_TUPLE in instance.cls.external_bases:
        instance.contents = frame.tuple_of(*held.values())
    # The hook of a record that is also a dict only copies its fields there, at great length.
    if instance.contents is None:
        find = attributes.get if defines(instance, _HOOK) else frame.run.models.attribute
        if hook := find(frame, node, instance, _HOOK):
            calls.call(frame, node, hook, Arguments(passed_on, for_hook))


def _takes_keywords(cls: Class) -> bool:
    """A hook with `**` is there for a wrapper, which hands it the arguments that are no fields."""
    owner = defining_class(cls, _HOOK)
    hook = force(owner.attributes[_HOOK]) if owner else None
    return isinstance(hook, Function) and hook.node.params.star_kwarg is not None


def _default(frame: Frame, node: cst.CSTNode, cls: Class, name: str, field: Field) -> Value:
    if field.factory is not None:
        return calls.call(frame, node, field.factory, Arguments())
    owner = defining_class(cls, name)
    return force(owner.attributes[name]) if owner else UNKNOWN


def take_keywords(frame: Frame, instance: Instance, arguments: Arguments) -> None:
    """Do what a constructor without source is taken to do, as a namespace's or pydantic's does."""
    if not instance.is_unseen and (arguments.more_keywords or arguments.positional):
        overrides.write_anywhere(instance, UNKNOWN)
    fields = {name: one for c in instance.cls.ancestors[::-1] for name, one in c.fields.items()}
    for name, field in fields.items():
        site = instance.cls.definition
        if site and field.factory and not arguments.more_keywords:
            inside = classes.frame_of(frame.run, instance.cls)
            instance.attributes[name] = _default(inside, site.node, instance.cls, name, field)
    for name, value in arguments.keywords.items():
        attributes.write(frame, instance, name, value)
