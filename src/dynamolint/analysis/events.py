"""Moments that have no node of their own. A rule can ask for them as it does for a node type."""

from dataclasses import dataclass

from dynamolint.analysis.values import Class, Compiled, Hook, Transform


@dataclass(frozen=True)
class CompiledCall:
    """Eager code calls a compiled object, so tracing begins."""

    wrapper: Compiled
    under: tuple[Transform, ...]
    """The transforms that the call is made under, the outermost first."""


@dataclass(frozen=True)
class TransformCall:
    """A function is called through `vmap`, `grad` or one of their kin."""

    transform: Transform


@dataclass(frozen=True)
class HookCall:
    """Traced code runs a forward hook or a forward pre-hook."""

    hook: Hook


@dataclass(frozen=True)
class AssumedUse:
    """In the `modules` scope, compiled code is assumed to use instances of a dict subclass."""

    cls: Class


Event = CompiledCall | TransformCall | HookCall | AssumedUse
