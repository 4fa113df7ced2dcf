"""Making LibCST nodes cheaply, for code that is already known to be valid."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import libcst as cst


def _constructor(kind: type[cst.CSTNode]) -> Callable[..., Any]:
    """Write a constructor that takes keywords, and a fraction of the time of LibCST's.

    It validates nothing, and all nodes share their trivia, which would be most of the tree.
    Frozen classes are slow to fill, so a node gets its true class only when it is complete.
    """
    unfrozen = {"__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    draft = type(f"Draft{kind.__name__}", (kind,), {"__slots__": (), **unfrozen})
    names: dict[str, Any] = {"kind": kind, "draft": draft, "allocate": object.__new__}
    parameters, steps = [], []
    for field in dataclasses.fields(kind):
        make = field.default_factory
        usual = field.default if make is dataclasses.MISSING else make()
        names[f"usual_{field.name}"] = usual
        parameters.append(field.name + f"=usual_{field.name}" * (usual is not dataclasses.MISSING))
        steps.append(f"node.{field.name} = {field.name}")
    body = "; ".join(["node = allocate(draft)", *steps, "node.__class__ = kind", "return node"])
    exec(f"def make({'*, ' * bool(parameters)}{', '.join(parameters)}): {body}", names)
    constructor: Callable[..., Any] = names["make"]
    return constructor


class _Constructors:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        found = vars(self)[name] = _constructor(getattr(cst, name))
        return found


new = _Constructors()
"""`new.Name(value="x")` makes a `libcst.Name`, and so on."""


class DeferredStatements(Sequence[cst.BaseStatement]):
    """The statements of a block, made when they are first read."""

    __slots__ = ("_make", "_statements")

    def __init__(self, make: Callable[[], tuple[cst.BaseStatement, ...]]) -> None:
        self._make = make
        self._statements: tuple[cst.BaseStatement, ...] = ()

    def _made(self) -> tuple[cst.BaseStatement, ...]:
        if not self._statements:
            self._statements = self._make()
        return self._statements

    def __getitem__(self, index: Any) -> Any:
        return self._made()[index]

    def __iter__(self) -> Iterator[cst.BaseStatement]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._made())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the statements, and not the whole file that they are made from."""
        return tuple, (self._made(),)
