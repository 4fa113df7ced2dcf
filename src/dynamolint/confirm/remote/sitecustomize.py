"""Starts the recorder in each Python process of a confirm-run, which finds this on its path."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    if "DYNAMOLINT_RECORD" in os.environ and sys.version_info[1] >= 10:
        importlib.import_module("dynamolint_recorder").install()
    sys.path[:] = [folder for folder in sys.path if folder != here]
    # This file hides the program's own of the same name.
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden is not None and hidden.loader is not None:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(module)


_start()
