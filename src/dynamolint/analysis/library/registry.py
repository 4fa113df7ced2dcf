"""Where the models of library calls register themselves."""

from __future__ import annotations

from collections.abc import Callable

from dynamolint.analysis.events import LibraryCall
from dynamolint.analysis.values import Value

Model = Callable[[LibraryCall], Value | None]
"""It returns None to leave the call to the default treatment."""

MODELS: dict[str, Model] = {}


def models(prefix: str, names: str) -> Callable[[Model], Model]:
    def register(model: Model) -> Model:
        MODELS.update((f"{prefix}.{name}", model) for name in names.split())
        return model

    return register
