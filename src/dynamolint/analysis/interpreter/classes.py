"""Defining classes and making instances."""

from __future__ import annotations

from functools import partial

import libcst as cst

from dynamolint.analysis.domain.events import Construction
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import is_none, is_unknown
from dynamolint.analysis.domain.kinds import (
    defines,
    defining_class,
    fields_of,
    is_dict_subclass,
    library_name,
    underlying,
)
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.summaries import summarised
from dynamolint.analysis.domain.values import (
    UNKNOWN,
    Arguments,
    Bound,
    Class,
    Constant,
    Function,
    Instance,
    Lazy,
    Method,
    Scope,
    Series,
    Table,
    Value,
    force,
)
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    enums,
    exactness,
    expressions,
    functions,
    instances,
    names,
    records,
    special_methods,
    statements,
)

CLASS_CELL = "__classcell__"
"""The key under which the namespace that a metaclass is given holds the new class."""


def define(frame: Frame, node: cst.ClassDef) -> bool:
    """Run a `class` statement."""
    cls = Class(frame.run.timeline.tick(), node.name.value, frame.site(node), frame.module)
    written = [expressions.evaluate(frame, base.value) for base in node.bases]
    bases = [base.options[-1] for base in written]
    cls.ancestors = _resolution_order(cls, [base for base in bases if isinstance(base, Class)])
    external = (name for base in bases for name in _external_bases(base))
    cls.external_bases = tuple(dict.fromkeys(n for n in external if n != "builtins.object"))
    cls.is_record = records.NAMED_TUPLE in cls.external_bases
    body = frame.at(node)
    body.horizon = frame.horizon
    body.scope = Scope(parent=frame.scope, name=cls.name, owner=cls)
    statements.run_suite(body, node.body)
    cls.attributes = body.scope.variables
    _describe(frame.run, cls)
    records.collect_fields(cls)
    enums.make_members(cls)
    _announce(frame, node, cls)
    _tell_metaclass(frame, node, cls, bases)
    names.store(frame, node.name, functions.decorated_class(frame, node, cls))
    return True


def _describe(run: Run, cls: Class) -> None:
    is_list = "builtins.list" in cls.external_bases
    cls.holds = "list" if is_list else "dict" if is_dict_subclass(cls) else None
    run.models.describe(cls)


def _announce(frame: Frame, node: cst.ClassDef, cls: Class) -> None:
    """Tell the descriptors of a new class their names, and its base that it has a subclass."""
    managed = {name for base in cls.ancestors[1:] for name in base.managed} - cls.attributes.keys()
    for name, value in list(cls.attributes.items()):
        special_methods.call(frame, node.name, value, "__set_name__", cls, Constant(name))
        if defines(value, "__get__") and defines(value, "__set__"):
            managed.add(name)
    cls.managed = frozenset(managed)
    named = {
        given.keyword.value: expressions.evaluate(frame, given.value)
        for given in node.keywords
        if given.keyword is not None
    }
    metaclasses = [named.pop("metaclass", None), *(base.metaclass for base in cls.ancestors)]
    cls.metaclass = next((one for one in metaclasses if isinstance(one, Class)), None)
    base = next((c for c in cls.ancestors[1:] if "__init_subclass__" in c.attributes), None)
    if base is not None:
        hook = underlying(force(base.attributes["__init_subclass__"]))
        calls.call(frame, node.name, hook, Arguments([cls], named))


def _tell_metaclass(frame: Frame, node: cst.ClassDef, cls: Class, bases: list[Value]) -> None:
    """Walk the constructor of one of the project's own metaclasses, which may register a class."""
    meta = cls.metaclass
    if meta is None or meta.definition is None or meta.definition.source.is_foreign:
        return
    plain = {name: value for name, value in cls.attributes.items() if type(value) is not Lazy}
    namespace = Table(frame.run.timeline.tick(), {CLASS_CELL: cls})
    namespace.entries.update(plain.items())
    for name, first in (("__new__", meta), ("__init__", cls)):
        if owner := defining_class(meta, name):
            given = Arguments([first, Constant(cls.name), frame.tuple_of(*bases), namespace])
            calls.call(frame, node.name, underlying(force(owner.attributes[name])), given)


def _external_bases(base: Value) -> tuple[str, ...]:
    return base.external_bases if isinstance(base, Class) else (library_name(base) or "?",)


def _resolution_order(cls: Class, bases: list[Class]) -> list[Class]:
    """Keeping the last of each repeated ancestor agrees with C3 on all but contrived diamonds."""
    inherited = [a for base in bases for a in base.ancestors if a.definition or a.is_record]
    return [cls, *reversed(dict.fromkeys(reversed(inherited)))]


def library_class(run: Run, name: str) -> Class:
    """Return the one class that stands for a class without source."""
    if name not in run.imports.library_classes:
        cls = run.imports.library_classes[name] = Class(0, name, None, external_bases=(name,))
        cls.ancestors = [cls]
        _describe(run, cls)
    return run.imports.library_classes[name]


def frame_of(run: Run, cls: Class) -> Frame:
    """Return a frame at the top level of the file that defines a class."""
    assert cls.module is not None
    assert cls.definition is not None
    return Frame(run, cls.module, cls.definition.source, Scope())


def declared(frame: Frame, owner: Class, name: str) -> Value:
    """Return what the body of a class binds under a name."""
    value = force(owner.attributes[name])
    if type(value) is not Function:
        frame.run.footprint.read(owner, name, value)
    return value


def attribute(frame: Frame, cls: Class, name: str) -> Value:
    """Read an attribute of a class."""
    owner = defining_class(cls, name)
    if name == "__members__" and cls.members:
        return Table(frame.run.timeline.tick(), dict(cls.members.items()), is_exact=True)
    if owner is not None:
        node = cls.definition.node if cls.definition else cst.Name("_")
        return instances.bind(frame, node, declared(frame, owner, name), cls)
    if name in ("__name__", "__qualname__"):
        return Constant(cls.name.rpartition(".")[2])
    if name == "__dataclass_fields__" and fields_of(cls):
        return Table(
            frame.run.timeline.tick(), dict.fromkeys(fields_of(cls), UNKNOWN), is_exact=True
        )
    if name == "__dict__" and exactness.is_trusted(frame) and cls.definition is not None:
        own = {key: UNKNOWN if type(one) is Lazy else one for key, one in cls.attributes.items()}
        return Table(frame.run.timeline.tick(), dict(own.items()), is_exact=True)
    if cls.metaclass is not None and (owner := defining_class(cls.metaclass, name)):
        held = declared(frame, owner, name)
        return (
            Bound(held, cls) if type(held) is Function else held if type(held) is Table else UNKNOWN
        )
    return Method(cls, name)


def _allocate(run: Run, cls: Class) -> Instance:
    instance = Instance(run.timeline.tick(), cls, is_unseen=run.timeline.is_earlier)
    if cls.holds == "list":
        instance.contents = Series(instance.born, "list", [])
    elif cls.holds == "dict":
        instance.contents = Table(instance.born, {}, is_exact=True)
    return instance


def construct(frame: Frame, node: cst.CSTNode, cls: Class, arguments: Arguments) -> Value:
    """Return what calling a class gives."""
    if cls.members:
        return enums.by_value(cls, arguments.get(0) or UNKNOWN)
    if (substitute := _substitute(frame, node, cls, arguments)) is not None:
        return substitute
    build = partial(_build, frame, node, cls, arguments)
    if cls.definition is None:
        instance = build()
    else:
        setting = (frame.distance, node is frame.discarded)
        instance = summarised(frame, node, cls, arguments, build, setting)
    assert isinstance(instance, Instance)
    if cls.main_method and exactness.is_surely_reached(frame):
        exactness.SURELY_BUILT.set(instance, True)
    frame.emit(node, Construction, instance, arguments)
    return instance


def _build(frame: Frame, node: cst.CSTNode, cls: Class, arguments: Arguments) -> Value:
    run = frame.run
    instance = _allocate(run, cls)
    _initialise(frame, node, instance, arguments)
    if cls.definition is not None and not run.timeline.is_earlier:
        run.imports.instances.append(instance)
    run.calls.news += bool(cls.base) and frame.entry is None and not run.is_assuming
    return instance


def _substitute(frame: Frame, node: cst.CSTNode, cls: Class, arguments: Arguments) -> Value | None:
    """Return what a metaclass or `__new__` is known to give in place of a new instance."""
    for holder, name in ((cls.metaclass, "__call__"), (cls, "__new__")):
        if holder is not None and (owner := defining_class(holder, name)):
            maker = Bound(underlying(force(owner.attributes[name])), cls)
            made = calls.call(frame, node, maker, arguments)
            if not any(is_unknown(one) or is_none(one) for one in made.options):
                return made
    return None


def _initialise(frame: Frame, node: cst.CSTNode, instance: Instance, arguments: Arguments) -> None:
    cls = instance.cls
    owner = next((c for c in cls.ancestors if c.is_record or "__init__" in c.attributes), None)
    instance.is_building = True
    try:
        if owner is not None and "__init__" not in owner.attributes:
            records.fill(frame, node, instance, arguments, cls)
        elif owner is None and "builtins.property" in cls.external_bases:
            instance.attributes["fget"] = arguments.get(0, "fget") or UNKNOWN
        elif owner is None and _is_namespace(instance):
            records.take_keywords(frame, instance, arguments)
        else:
            calls.call(frame, node, attributes.get(frame, node, instance, "__init__"), arguments)
    finally:
        instance.is_building = False


def _is_namespace(instance: Instance) -> bool:
    """Whether all that its constructor without source can do for us is to set attributes."""
    return instance.contents is None and not instance.known_base


def unseen(frame: Frame, cls: Class) -> Instance:
    """Return the instance that stands for all of this class that unseen code made."""
    run = frame.run
    if cls not in run.imports.unseen_instances:
        with run.earlier():
            instance = run.imports.unseen_instances[cls] = _allocate(run, cls)
        instance.construct = partial(_construct_unseen, frame, instance)
    return run.imports.unseen_instances[cls]


def _construct_unseen(frame: Frame, instance: Instance) -> None:
    cls, run = instance.cls, frame.run
    if cls.definition is not None:
        with run.earlier():
            inside = frame_of(run, cls)
            inside.is_caller_unseen = True
            _initialise(inside, cls.definition.node, instance, Arguments.unseen())
    if isinstance(instance.contents, Table):
        instance.contents.rest, instance.contents.is_exact = (
            instance.contents.rest or UNKNOWN,
            False,
        )
    elif instance.contents is not None and not instance.contents.items:
        instance.contents.rest = instance.contents.rest or UNKNOWN


def ensure_constructed(instance: Instance) -> None:
    """Run the constructor of an unseen instance, if it has not run."""
    if instance.construct is not None:
        construct_now, instance.construct = instance.construct, None
        construct_now()
