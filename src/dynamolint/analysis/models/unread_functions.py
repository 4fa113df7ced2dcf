"""Following compiled code into an installed package that eager code is not followed into."""

from __future__ import annotations

from dynamolint.analysis.domain import gaps
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.values import Data, Function, Value
from dynamolint.analysis.interpreter import modules
from dynamolint.analysis.models.registry import Call
from dynamolint.project.environments.environment import NEVER_READ


def followed(call: Call) -> Value | None:
    """Walk a function that compiled code gives a tensor, unless a rule knows what it does."""
    run = call.frame.run
    if call.frame.entry is None or run.sources.project.environment is None:
        return None
    top, *members = call.name.split(".")
    # Some rules look at every call, and so at one that has no name.
    has_rule = len(run.traced.of_call(call.name)) > len(run.traced.of_call("?"))
    is_known = top in NEVER_READ or not gaps.is_unread(call.name) or has_rule
    if is_known or call.receiver or not any(options_of(v, Data) for v in call.arguments.values()):
        return None
    path = run.sources.imports.installed(top)
    found: Value | None = modules.load(run, path) if path else None
    for name in members:
        found = found and call.machine.get(found, name)
    return call.machine.call(found, call.arguments) if isinstance(found, Function) else None
