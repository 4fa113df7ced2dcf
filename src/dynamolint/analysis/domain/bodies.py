"""The functions that operators run, and what is known of their tensors relative to their inputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import libcst as cst

from dynamolint.analysis.domain.facts import Fact
from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.domain.wrappers import Compiled, Untraced
from dynamolint.analysis.syntax.schemas import Schema
from dynamolint.analysis.syntax.sources import Site

BodyKind = Literal["cond", "while_loop", "scan", "map", "region", "kernel", "fake"]


class Body(NamedTuple):
    """A function that an operator runs: a branch, the body of a loop, or a kernel."""

    kind: BodyKind
    operator: str
    """Its name for a message."""
    node: cst.CSTNode | None
    """The `def` or lambda, if it is known."""
    call: Site
    wrapper: Compiled | None
    is_compiled: bool = True
    """Compiled code calls the operator, where eager code has it compile only its body."""
    custom: CustomOperator | None = None
    """The operator that a kernel belongs to."""


class Operand(NamedTuple):
    """A tensor that a body is given."""

    name: str
    body: Body


class Form(NamedTuple):
    """What a body's source shows of a tensor's metadata. None and the empty string mean nothing."""

    like: int | None = None
    """The operand that its sizes come from, by its place among all of them."""
    added: int = 0
    """How many dimensions it has more than that operand."""
    is_resized: bool = False
    """One of that operand's dimensions has another size."""
    rank: int | None = None
    order: Literal["contiguous", "transposed", ""] = ""
    """Operands are taken to be contiguous."""
    dtype: str = ""
    """Such as `int64`, or only `float` where its width is that of an operand."""


SHARES = Fact[Operand]("the operand whose memory it surely has")
FORM = Fact[Form]("its metadata, in a body")


@dataclass(slots=True, eq=False)
class CustomOperator(Untraced):
    """A custom operator, with all that has been registered for it. `function` is its kernel."""

    name: str = ""
    site: Site | None = None
    """Where Python code defines it. None if that is not seen, as for an operator in C++."""
    schema: Schema | None = None
    fake: Value | None = None
    is_checked: bool = False
    """It comes of `custom_op`, which looks at what a kernel returns."""
    is_own_fake: bool = False
    """Its kernel is for all devices, and so gets fake tensors too unless there is a fake one."""
    is_decomposed: bool = False
    """The compiler may trace through a kernel of it, so that the schema does not matter."""

    @property
    def label(self) -> str:
        """Its name for a message."""
        return self.name or getattr(self.function, "name", "?")
