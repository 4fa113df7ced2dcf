"""Where the models of library calls register themselves, by the dotted name of the call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import libcst as cst

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.machine import Machine
from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.interpreter.machine import At


@dataclass(slots=True)
class Call(LibraryCall):
    """A library call as its model sees it."""

    frame: Frame
    node: cst.CSTNode

    @property
    def machine(self) -> Machine:
        """The interpreter at this call."""
        return At(self.frame, self.node)


Model = Callable[[Call], Value | None]
"""It returns None to leave the call to the default treatment."""

MODELS: dict[str, Model] = {}


def models(prefix: str, names: str) -> Callable[[Model], Model]:
    """Register a model for each of these names in a package or class. `*` stands for the rest."""

    def register(model: Model) -> Model:
        MODELS.update((f"{prefix}.{name}", model) for name in names.split())
        return model

    return register
