"""The interpreter as the models see it."""

from __future__ import annotations

from functools import reduce
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from dynamolint.analysis.domain.events import Event
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.values import UNKNOWN, Arguments, Class, Instance, Series, Value
from dynamolint.analysis.interpreter import (
    attributes,
    calls,
    classes,
    containers,
    instances,
    modules,
)


class At(NamedTuple):
    """The `Machine` at one node."""

    frame: Frame
    node: cst.CSTNode

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call(self.frame, self.node, callee, arguments)

    def get(self, owner: Value, name: str) -> Value:
        return attributes.get(self.frame, self.node, owner, name)

    def set(self, owner: Value, name: str, value: Value, *, is_certain: bool = True) -> None:
        attributes.write(self.frame, owner, name, value, is_only=is_certain)

    def store(self, owner: Value, name: str, value: Value) -> None:
        attributes.store(self.frame, self.node, owner, name, value)

    def iterate(self, value: Value) -> Series:
        return containers.iterate(self.frame, self.node, value)

    def item(self, owner: Value, index: Value) -> Value:
        return join_all(containers.load(self.frame, self.node, one, index) for one in owner.options)

    def imported(self, name: str) -> Value:
        package, *members = name.split(".")
        return reduce(self.get, members, modules.import_named(self.frame, package))

    def module(self, path: Path) -> Value:
        return modules.load(self.frame.run, path)

    def annotated(self, cls: Class, name: str) -> Value:
        return instances.annotated(self.frame, cls, name) or UNKNOWN

    def unseen(self, cls: Class) -> Instance:
        return classes.unseen(self.frame, cls)

    def emit(self, event: Event) -> None:
        if observer := self.frame.observers.get(type(event)):
            observer.show(event, self.frame, self.node)
