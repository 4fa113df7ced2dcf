"""What the interpreter and the models may ask of each other. Neither knows more of the other."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, Protocol

import libcst as cst

from dynamolint.analysis.domain.events import Event
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import (
    Arguments,
    Class,
    External,
    Function,
    Instance,
    Modelled,
    Series,
    Value,
)

Relevance = Literal["builds", "uses"]
"""How an eager call concerns compiling: it makes what may be compiled, or it runs that."""


class Machine(Protocol):
    """The interpreter at one node, as a model sees it."""

    def call(self, callee: Value, arguments: Arguments) -> Value:
        """Call a value."""

    def get(self, owner: Value, name: str) -> Value:
        """Read an attribute."""

    def set(self, owner: Value, name: str, value: Value, *, is_certain: bool = True) -> None:
        """Set an attribute, past any setter and without telling the rules."""

    def store(self, owner: Value, name: str, value: Value) -> None:
        """Set an attribute as the program would, through any setter."""

    def iterate(self, value: Value) -> Series:
        """Return what iterating over a value yields."""

    def item(self, owner: Value, index: Value) -> Value:
        """Return `owner[index]`."""

    def imported(self, name: str) -> Value:
        """Return what a dotted name stands for, as the present file would import it."""

    def module(self, path: Path) -> Value:
        """Return the module in a file."""

    def annotated(self, cls: Class, name: str) -> Value:
        """Return a value of the type that a class or its bases annotate an attribute with."""

    def unseen(self, cls: Class) -> Instance:
        """Return an instance that was made with arguments that are not known."""

    def emit(self, event: Event) -> None:
        """Tell the rules."""


class Models(Protocol):
    """What code without source does. An answer of None leaves the matter to Python's default."""

    def named(self, run: Run, name: str) -> Value:
        """Return what a dotted name in a package without source stands for."""

    def is_modelled(self, name: str) -> bool:
        """Whether a dotted name in third-party source is left to the models all the same."""

    def is_starred(self, package: str, name: str) -> bool:
        """Whether `import *` of a package without source is likely to bind a name."""

    def describe(self, cls: Class) -> None:
        """Fill in what a new class gets from its bases without source."""

    def call(
        self, frame: Frame, node: cst.CSTNode, name: str, receiver: Value | None, given: Arguments
    ) -> Value:
        """Call a function by its dotted name."""

    def call_method(
        self, frame: Frame, node: cst.CSTNode, receiver: Value, name: str, given: Arguments
    ) -> Value:
        """Call a method that has no source."""

    def call_object(
        self, frame: Frame, node: cst.CSTNode, callee: Value, given: Arguments
    ) -> Value | None:
        """Call a modelled value, an unknown object, or an instance that has no `__call__`."""

    def intercept(
        self, frame: Frame, node: cst.CSTNode, function: Function, given: Arguments
    ) -> Value | None:
        """Answer a call of a function with source, in place of its body."""

    def relevance(self, function: Function, given: Arguments) -> Relevance | None:
        """Say whether an eager call concerns compiling."""

    def escape(self, frame: Frame, values: Iterable[Value]) -> None:
        """Note that code which is not walked gets these values, and so may call them."""

    def attribute(self, frame: Frame, node: cst.CSTNode, owner: Value, name: str) -> Value | None:
        """Read an attribute that no source defines."""

    def note_read(self, frame: Frame, node: cst.CSTNode, owner: Instance, name: str) -> None:
        """Learn that the program reads an attribute of an instance that has facts."""

    def set_attribute(
        self, frame: Frame, node: cst.CSTNode, owner: Modelled | External, name: str, value: Value
    ) -> None:
        """Set an attribute."""

    def iterate(self, frame: Frame, node: cst.CSTNode, value: Modelled) -> Series | None:
        """Return what iterating yields."""

    def item(self, frame: Frame, node: cst.CSTNode, owner: Value, index: Value) -> Value | None:
        """Index a modelled or an unknown value."""

    def set_item(self, frame: Frame, owner: Modelled, value: Value) -> None:
        """Store under any index."""

    def note_write(self, frame: Frame, node: cst.CSTNode, changed: Value) -> None:
        """Learn that something is stored under an index of a value."""

    def updated(self, frame: Frame, node: cst.CSTNode, old: Value, new: Value) -> Value:
        """Return what `+=` or one of its kin leaves, given what `+` would."""

    def set_variable(self, frame: Frame, node: cst.CSTNode, key: Value, value: Value) -> None:
        """Set a variable of the environment."""

    def dict_under(self, frame: Frame, node: cst.CSTNode, key: Modelled) -> Value | None:
        """Return the dict that a comprehension with such keys makes."""

    def test_membership(
        self, frame: Frame, node: cst.CSTNode, container: Value, item: Value
    ) -> None:
        """Emit what `item in container` does, if one of them may be data."""

    def binary(
        self, frame: Frame, node: cst.CSTNode, operator: str, left: Value, right: Value
    ) -> Value | None:
        """Apply an arithmetic operator, by its name in LibCST, where one side is data."""

    def unary(self, frame: Frame, operator: str, operand: Value) -> Value | None:
        """Apply a unary operator."""

    def compare(self, frame: Frame, node: cst.CSTNode, left: Value, right: Value) -> Value:
        """Compare two values of which one is data."""

    def enter(self, frame: Frame, node: cst.CSTNode, manager: Value) -> Value | None:
        """Enter a context manager."""

    def is_instance(self, value: Modelled, cls: Value) -> bool | None:
        """Answer `isinstance`."""

    def rules_out(self, bases: tuple[str, ...], name: str) -> bool:
        """Whether what has only these bases without source is no instance of the named class."""

    def tested_class(self, function: str) -> Value | None:
        """Return the class that a function of one argument tests for."""

    def instance_of(self, frame: Frame, cls: Value) -> Value | None:
        """Return the value that an annotation with this class promises."""

    def generic(self, head: str, first: Callable[[], Value]) -> Value | None:
        """Return the value that an annotation such as `head[first, ...]` promises."""

    def guess_parameter(self, frame: Frame, parameter: cst.Param, position: int) -> Value | None:
        """Return what traced code takes an unannotated parameter for, if no caller says."""

    def guess_variable(self, frame: Frame, name: str) -> Value | None:
        """Return what traced code takes a variable for that is assigned something unknown."""
