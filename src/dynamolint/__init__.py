"""Find what torch.compile will trip over, from the source alone.

`check`, and the report that it returns, are the public Python API. `dynamolint.api` is for the
rules in this package. Everything else may change.
"""

from dynamolint.engine.report import CompileSite, Edit, Finding, Fix, Hidden, Report, Step
from dynamolint.frontends.python import check
from dynamolint.project.errors import UsageError

__version__ = "0.1.0"
__all__ = [
    "CompileSite",
    "Edit",
    "Finding",
    "Fix",
    "Hidden",
    "Report",
    "Step",
    "UsageError",
    "check",
]
