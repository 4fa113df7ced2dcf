"""Which names each top-level unit of a file uses, as plain data that can be cached."""

from __future__ import annotations

from typing import NamedTuple

OWN = ""
"""In place of a module: a global of the same file."""
ANY = "?"
"""In place of a module: one that is chosen when the program runs."""


class Use(NamedTuple):
    """A dotted name that code reads, split where the module ends."""

    module: str
    """As the import statement has it, with its leading dots, or `OWN` or `ANY`."""
    members: str
    spelling: str
    """The name that the code has for the start of it."""


class Unit(NamedTuple):
    """A top-level function or class, or the rest of a module, or one binding in that rest."""

    uses: list[Use]
    words: list[str]
    """The words that it has of those that lead to a compile site."""
    calls_compile: bool
    """It calls `compile` in its body, and not only in a decorator."""
    is_class: bool
    takes_arguments: bool
    size: int
    """The number of its nodes, which no comment or name changes."""
    sites: list[int]
    """The lines on which its body calls `torch.compile`."""


class Index(NamedTuple):
    """All that the planner knows of a file's tree."""

    units: dict[str, Unit]
    bindings: dict[str, Unit]
    """The globals that the module body sets when it is imported, each with what it is made from."""
    imports: list[Use]
    """The globals that are imported. `spelling` is the name that is bound, or `*`."""
    launched: str
    """The function that the body is sure to call, with no arguments, when it runs as a script."""
    is_launcher: bool
    """The file does nothing but import that function and call it."""
