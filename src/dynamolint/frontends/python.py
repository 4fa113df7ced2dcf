"""The Python API."""

import os
from collections.abc import Sequence

from dynamolint.engine.report import Report


def check(
    *paths: str | os.PathLike[str],
    torch_version: str | None = None,
    scope: str | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    isolated: bool = False,
    jobs: int | None = None,
) -> Report:
    """Check files and folders, or the working directory, as `dynamolint check` does.

    The arguments mean what the flags of the same names mean, and win over the project's settings.
    A wrong path, rule, release or setting raises `UsageError`.
    """
    # Importing the package must stay cheap: flake8 does so on every run.
    from dynamolint.engine.checking import check_projects
    from dynamolint.project.project import load_projects

    overrides = {
        "torch-version": torch_version,
        "scope": scope,
        "select": select,
        "ignore": ignore,
        "jobs": jobs,
    }
    return check_projects(load_projects(paths or ["."], overrides, isolated=isolated))
