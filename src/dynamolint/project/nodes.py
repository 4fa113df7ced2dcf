"""Making LibCST nodes cheaply, for code that is already known to be valid."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst


def _constructor(kind: type[cst.CSTNode]) -> Callable[..., Any]:
    """Write a constructor, as `dataclasses` does, that takes a third of the time of LibCST's.

    It validates nothing, and all nodes share their trivia, which would be most of the tree.
    """
    names: dict[str, Any] = {"kind": kind, "allocate": object.__new__}
    fields = dataclasses.fields(kind)
    for field in fields:
        make = field.default_factory
        names[f"usual_{field.name}"] = field.default if make is dataclasses.MISSING else make()
        names[f"set_{field.name}"] = _setter(kind, field.name)
    parameters = ", ".join(f"{field.name}=usual_{field.name}" for field in fields)
    steps = "; ".join(f"set_{field.name}(node, {field.name})" for field in fields)
    exec(f"def make({parameters}): node = allocate(kind); {steps}; return node", names)
    constructor: Callable[..., Any] = names["make"]
    return constructor


def _setter(kind: type, name: str) -> Callable[[Any, Any], None]:
    slot = getattr(getattr(kind, name, None), "__set__", None)
    return slot or (lambda node, value: object.__setattr__(node, name, value))


class _Constructors:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        found = vars(self)[name] = _constructor(getattr(cst, name))
        return found


new = _Constructors()
"""`new.Name` makes a `libcst.Name`, and so on."""


class DeferredBlock(cst.IndentedBlock):
    """A block whose statements are made when they are first read."""

    _make: Callable[[], Sequence[cst.BaseStatement]]

    @classmethod
    def of(cls, make: Callable[[], Sequence[cst.BaseStatement]]) -> cst.IndentedBlock:
        block: DeferredBlock = _new_block()
        object.__setattr__(block, "_make", make)
        object.__delattr__(block, "body")
        return block

    def __getattr__(self, name: str) -> Any:
        if name != "body":
            raise AttributeError(name)
        object.__setattr__(self, "body", self._make())
        object.__delattr__(self, "_make")
        return self.body


_new_block = _constructor(DeferredBlock)
