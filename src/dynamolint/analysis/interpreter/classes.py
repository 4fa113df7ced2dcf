"""Defining classes and making instances."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

import libcst as cst

from dynamolint.analysis.events import Construction
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    expressions,
    functions,
    instances,
    memos,
    names,
    statements,
    type_hints,
)
from dynamolint.analysis.kinds import (
    defining_class,
    is_dict_subclass,
    is_module_subclass,
    library_name,
)
from dynamolint.analysis.state import Frame, Run, Scope
from dynamolint.analysis.tables.names import MODULE_SERIES, MODULE_TABLES
from dynamolint.analysis.values import (
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    Instance,
    Method,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.project.trees import dotted_name

_SERIES_BASES = MODULE_SERIES | {"builtins.list"}


def define(frame: Frame, node: cst.ClassDef) -> bool:
    cls = Class(frame.run.tick(), node.name.value, frame.site(node), frame.module)
    written = [expressions.evaluate(frame, base.value) for base in node.bases]
    bases = [base.options[-1] for base in written]
    cls.ancestors = _resolution_order(cls, [base for base in bases if isinstance(base, Class)])
    external = (name for base in bases for name in _external_bases(base))
    cls.external_bases = tuple(dict.fromkeys(n for n in external if n != "builtins.object"))
    decorators = (
        d.decorator.func if isinstance(d.decorator, cst.Call) else d.decorator
        for d in node.decorators
    )
    cls.is_record = "typing.NamedTuple" in cls.external_bases or any(
        (dotted_name(decorator) or "").endswith("dataclass") for decorator in decorators
    )
    body = frame.at(node)
    body.horizon = frame.horizon
    body.scope = Scope(parent=frame.scope, name=cls.name, owner=cls)
    statements.run_suite(body, node.body)
    cls.attributes = body.scope.variables
    names.store(frame, node.name, functions.decorated_class(frame, node, cls))
    return True


def _external_bases(base: Value) -> tuple[str, ...]:
    return base.external_bases if isinstance(base, Class) else (library_name(base) or "?",)


def _resolution_order(cls: Class, bases: list[Class]) -> list[Class]:
    """Keeping the last of each repeated ancestor agrees with C3 on all but contrived diamonds."""
    inherited = [a for base in bases for a in base.ancestors if a.definition is not None]
    return [cls, *reversed(dict.fromkeys(reversed(inherited)))]


def library_class(run: Run, name: str) -> Class:
    if name not in run.library_classes:
        cls = run.library_classes[name] = Class(0, name, None, external_bases=(name,))
        cls.ancestors = [cls]
    return run.library_classes[name]


def frame_of(run: Run, cls: Class) -> Frame:
    assert cls.module is not None
    assert cls.definition is not None
    return Frame(run, cls.module, cls.definition.source, Scope())


def attribute(frame: Frame, cls: Class, name: str) -> Value:
    owner = defining_class(cls, name)
    if owner is not None:
        node = cls.definition.node if cls.definition else cst.Name(name)
        return instances.bind(frame, node, force(owner.attributes[name]), cls)
    if name in ("__name__", "__qualname__"):
        return Constant(cls.name.rpartition(".")[2])
    return Method(cls, name)


def _allocate(run: Run, cls: Class) -> Instance:
    instance = Instance(run.tick(), cls, is_unseen=run.is_backdated)
    if _SERIES_BASES.intersection(cls.external_bases):
        instance.contents = Series(instance.born, "list", [])
    elif is_dict_subclass(cls) or MODULE_TABLES.intersection(cls.external_bases):
        instance.contents = Table(instance.born, {}, is_exact=True)
    return instance


def construct(frame: Frame, node: cst.CSTNode, cls: Class, arguments: Arguments) -> Value:
    run = frame.run
    # Unseen code builds many layers alike. One instance stands for all that one line builds.
    key: Hashable = (cls, id(node), memos.arguments_key(arguments)) if run.is_backdated else None
    if run.is_assuming and frame.entry is not None and _is_shared_helper(run, cls):
        key = memos.rough_key(run, cls, arguments)
    if key in run.memo:
        return run.memo[key]
    instance = _allocate(run, cls)
    if key is not None:
        run.memo[key] = instance
    _initialise(frame, node, instance, arguments)
    if cls.definition is not None and not run.is_backdated:
        run.instances.append(instance)
    frame.emit(node, Construction, instance, arguments)
    return instance


def _is_shared_helper(run: Run, cls: Class) -> bool:
    """Whether this is a plain class, such as a cache, from outside the file that is assumed."""
    is_elsewhere = cls.definition is not None and cls.definition.source is not run.assumed_source
    return is_elsewhere and not is_module_subclass(cls)


def _initialise(frame: Frame, node: cst.CSTNode, instance: Instance, arguments: Arguments) -> None:
    cls = instance.cls
    owner = next((c for c in cls.ancestors if c.is_record or "__init__" in c.attributes), None)
    instance.is_building = True
    try:
        if owner is not None and "__init__" not in owner.attributes:
            _fill_record(frame, node, instance, arguments)
        else:
            calls.call(frame, node, attributes.get(frame, node, instance, "__init__"), arguments)
    finally:
        instance.is_building = False


def _fill_record(frame: Frame, node: cst.CSTNode, instance: Instance, arguments: Arguments) -> None:
    records = [cls for cls in reversed(instance.cls.ancestors) if cls.is_record]
    fields = {name: cls for cls in records for name in cls.annotations}
    is_open = arguments.more_keywords or arguments.more_positional is not None
    for position, (name, cls) in enumerate(fields.items()):
        value = arguments.get(position, name)
        if value is None and not is_open:
            value = force(cls.attributes.get(name, UNKNOWN))
        if value is not None:
            annotation = cst.Annotation(cls.annotations[name])
            value = type_hints.refined(frame_of(frame.run, cls), value, annotation)
            attributes.write(frame, instance, name, value)
    instance.is_unseen |= is_open
    held = {name: instance.attributes.get(name, UNKNOWN) for name in fields}
    if isinstance(instance.contents, Table):
        instance.contents.entries.update(held)
    elif "typing.NamedTuple" in instance.cls.external_bases:
        instance.contents = frame.tuple_of(*held.values())
    # The hook of a record that is also a dict only copies its fields there, at great length.
    if defining_class(instance.cls, "__post_init__") and instance.contents is None:
        calls.call(frame, node, attributes.get(frame, node, instance, "__post_init__"), Arguments())


def unseen(frame: Frame, cls: Class) -> Instance:
    """Return the instance that stands for all of this class that unseen code made."""
    run = frame.run
    if cls not in run.unseen_instances:
        with run.backdated():
            instance = run.unseen_instances[cls] = _allocate(run, cls)
        instance.construct = partial(_construct_unseen, frame, instance)
    return run.unseen_instances[cls]


def _construct_unseen(frame: Frame, instance: Instance) -> None:
    cls, run = instance.cls, frame.run
    if cls.definition is not None:
        with run.backdated():
            _initialise(frame_of(run, cls), cls.definition.node, instance, Arguments.unseen())
    if isinstance(instance.contents, Table):
        instance.contents.rest, instance.contents.is_exact = (
            instance.contents.rest or UNKNOWN,
            False,
        )
    elif instance.contents is not None and not instance.contents.items:
        instance.contents.rest = instance.contents.rest or UNKNOWN


def ensure_constructed(instance: Instance) -> None:
    if instance.construct is not None:
        construct_now, instance.construct = instance.construct, None
        construct_now()
