"""Findings whose cause is in a library, which its user can neither edit nor fix."""

from dataclasses import replace
from pathlib import Path

from dynamolint.analysis.domain.observations import Sighting
from dynamolint.engine.report import Step
from dynamolint.project.project import Project, absolute

# Their faults are cured by what the library is given, whatever it then does with that.
_GIVEN_A_WRAPPER = (
    "wrapper-key-prefix",
    "wrapper-type-test",
    "wrapper-as-container",
    "wrapper-copy",
)
_BLOCKS = "compile the model's inner blocks"
_DISABLE = "wrap the call in `torch.compiler.disable`"


def from_package(step: Step, project: Project) -> Step:
    """Let the path of a step in a library start at the name of its package."""
    inside = project.library_path(absolute(step.path))
    return replace(step, path=inside.as_posix(), _file=step.path) if inside else step


def help_from_outside(sighting: Sighting, effect: str) -> str:
    """Return what the user can do about a sighting that has its cause in a library."""
    cause = sighting.cause
    assert cause is not None
    package = Path(cause.in_package).parts[0].removesuffix(".py")
    if sighting.rule in _GIVEN_A_WRAPPER and not cause.is_traced:
        return f"give `{package}` the original module, and not the compiled one"
    if not cause.is_traced:
        general = "keep what this call is given out of `torch.compile`"
    elif sighting.fullgraph:  # `disable` is a break too
        general = _BLOCKS
        general += ", or drop `fullgraph=True` and accept the break" * (effect == "graph-break")
    elif effect == "graph-break":
        general = f"{_BLOCKS}, {_DISABLE}, or accept the break"
    else:
        general = f"{_BLOCKS}, or {_DISABLE}"
    if cause.avoidance:
        return f"to avoid this branch of `{package}`, {cause.avoidance}; otherwise {general}"
    return f"the cause is in `{package}`: try another argument or config; otherwise {general}"
