"""Find what torch.compile will trip over, from the source alone.

`check`, and the report that it returns, are the public Python API. `dynamolint.api` is for the
rules in this package. Everything else may change.
"""

from dynamolint.engine.report import (
    CompileSite,
    Edit,
    Finding,
    Fix,
    Hidden,
    Report,
    Step,
    Unchecked,
)
from dynamolint.frontends.python import check
from dynamolint.project.errors import UsageError
from dynamolint.project.version import VERSION as _VERSION

__version__ = _VERSION
__all__ = [
    "CompileSite",
    "Edit",
    "Finding",
    "Fix",
    "Hidden",
    "Report",
    "Step",
    "Unchecked",
    "UsageError",
    "check",
]
